#include "replay/core/subject.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "capture/keep/survey.h"
#include "capture/pack/pack.h"

/*
 * A run that passed, or whose recorder was killed, kept no files. Its manifest is made now, from
 * the files as they are, so that the replay at least does not see the run's own outputs.
 */
static int survey_late(struct subject *subject, struct error *err)
{
	struct record *record = &subject->record;
	struct secrets none = { 0 };
	cleanup_snapshot struct snapshot snapshot = { .record = record, .secrets = &none };

	snapshot_load(&snapshot);
	int r = snapshot.held.count > 0 && !subject->scratch
			? dir_create_temporary("refail", &subject->scratch, err)
			: 0;

	if (r < 0)
		return r;
	cleanup_free char *holder =
		path_join(subject->scratch ? subject->scratch : "", "held/record");
	cleanup_store struct store store = store_open(holder, UINT64_MAX);

	if (snapshot.held.count > 0 && (r = dir_create(holder, err)) < 0)
		return r;
	snapshot.store = &store;
	survey_files(&snapshot, SURVEY_KEEP_HELD, &record->manifest);
	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry))
			entry->source = path_join(store.folder, entry->digest.hex);
	return 0;
}

static int unpack(struct subject *subject, char **ret_dir, struct error *err)
{
	int r = dir_create_temporary("refail-pack", &subject->scratch, err);

	if (r < 0)
		return r;
	*ret_dir = path_join(subject->scratch, "record");
	r = dir_create(*ret_dir, err);
	return r < 0 ? r : pack_extract(subject->path, *ret_dir, err);
}

static int open_record(struct subject *subject, struct error *err)
{
	cleanup_free char *dir = NULL;
	int r = pack_recognize(subject->path) ? unpack(subject, &dir, err) : 0;

	if (r == 0)
		r = record_load(dir ? dir : subject->path, &subject->record, err);
	if (r < 0)
		return r;
	str_replace(&subject->record.dir, path_resolve(subject->record.dir));
	return record_load_manifest(&subject->record, err);
}

int subject_open_with(const char *path, const struct analysis_options *options, struct subject *ret,
		      struct error *err)
{
	cleanup_subject struct subject subject = { .path = xstrdup(path) };
	int r = open_record(&subject, err);

	if (r == 0)
		r = analysis_of_record(&subject.record, options, &subject.analysis, err);
	if (r < 0)
		return r;
	*ret = subject;
	subject = (struct subject){ 0 };
	return 0;
}

int subject_open(const char *path, struct subject *ret, struct error *err)
{
	int r = subject_open_with(path, &(struct analysis_options){ .symbolize = true }, ret, err);

	if (r == 0 && !ret->record.has_manifest && !ret->record.legacy)
		r = survey_late(ret, err);
	if (r < 0)
		subject_release(ret);
	return r;
}

void subject_release(struct subject *subject)
{
	analysis_release(&subject->analysis);
	record_release(&subject->record);
	tree_discard(&subject->scratch);
	free(subject->path);
	*subject = (struct subject){ 0 };
}
