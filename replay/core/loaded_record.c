#include "replay/core/loaded_record.h"

#include "analyze/logs/rules/rules.h"
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "capture/keep/collect.h"
#include "capture/pack/pack.h"

/*
 * A run that passed, or whose recorder was killed, kept no files. Its manifest is made now, from
 * the files as they are, so that the replay at least does not see the run's own outputs.
 */
static int collect_late(struct loaded_record *loaded, struct error *err)
{
	struct record *record = &loaded->record;
	struct secrets none = { 0 };
	cleanup_snapshot struct snapshot snapshot = { .record = record, .secrets = &none };

	snapshot_load(&snapshot);
	int r = snapshot.held.count > 0 ? dir_create_temporary("refail", &loaded->scratch, err) : 0;

	if (r < 0)
		return r;
	cleanup_free char *holder =
		path_join(loaded->scratch ? loaded->scratch : "", "held/record");
	cleanup_store struct store store = store_open(holder, UINT64_MAX);

	if (snapshot.held.count > 0 && (r = dir_create(holder, err)) < 0)
		return r;
	snapshot.store = &store;
	collect_files(&snapshot, COLLECT_IDENTITIES, &record->manifest);
	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry))
			entry->source = path_join(store.folder, entry->digest.hex);
	return 0;
}

static int open_record(struct loaded_record *loaded, struct error *err)
{
	cleanup_free char *dir = NULL;
	int r = pack_recognize(loaded->path) ? pack_open_record(loaded->path, &dir, err) : 0;

	if (r == 0)
		r = record_load(dir ? dir : loaded->path, &loaded->record, err);
	if (r < 0)
		return r;
	str_replace(&loaded->record.dir, path_resolve(loaded->record.dir));
	return record_load_manifest(&loaded->record, err);
}

int loaded_record_open_with(const char *path, const struct analysis_options *options,
			    struct loaded_record *ret, struct error *err)
{
	cleanup_loaded_record struct loaded_record loaded = { .path = xstrdup(path) };
	int r = open_record(&loaded, err);

	if (r == 0)
		r = analysis_of_record(&loaded.record, options, &loaded.analysis, err);
	if (r < 0)
		return r;
	if (!loaded.record.has_manifest)
		config_add_keeping(&loaded.record);
	*ret = loaded;
	loaded = (struct loaded_record){ 0 };
	return 0;
}

int loaded_record_open(const char *path, struct loaded_record *ret, struct error *err)
{
	int r = loaded_record_open_with(path, &(struct analysis_options){ .symbolize = true }, ret,
					err);

	if (r == 0 && !ret->record.has_manifest && !ret->record.legacy)
		r = collect_late(ret, err);
	if (r < 0)
		loaded_record_release(ret);
	return r;
}

int loaded_record_follow(struct loaded_record *loaded, const char *test, struct error *err)
{
	cleanup_free char *only = xstrdup_or_null(test);
	struct analysis narrowed = { 0 };
	int r = analysis_of_record(&loaded->record,
				   &(struct analysis_options){ .symbolize = true, .only = only },
				   &narrowed, err);

	if (r < 0)
		return r;
	analysis_release(&loaded->analysis);
	loaded->analysis = narrowed;
	str_replace(&loaded->only, take_ptr(only));
	return 0;
}

void loaded_record_release(struct loaded_record *loaded)
{
	analysis_release(&loaded->analysis);
	record_release(&loaded->record);
	tree_discard(&loaded->scratch);
	free(loaded->path);
	free(loaded->only);
	*loaded = (struct loaded_record){ 0 };
}
