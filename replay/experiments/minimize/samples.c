#include "replay/experiments/minimize/samples.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/experiments/minimize/pieces.h"

#define MOST_LINKS 40

static const struct entry *find_through_links(const struct manifest *manifest, const char *path)
{
	cleanup_free char *normal = path_normalize(path);
	const struct entry *entry = manifest_find(manifest, normal);

	for (int links = 0; entry && entry->type == ENTRY_LINK && entry->target; links++) {
		cleanup_free char *dir = path_dirname(entry->path);
		cleanup_free char *target = path_join(dir, entry->target);

		str_replace(&normal, path_normalize(target));
		entry = links < MOST_LINKS ? manifest_find(manifest, normal) : NULL;
	}
	return entry;
}

static const struct entry *find_entry(const struct record *record, const char *name)
{
	cleanup_free char *recorded = path_join(record->cwd ?: "/", name);
	cleanup_free char *resolved = path_resolve(recorded);
	cleanup_free char *callers = path_resolve(name);
	const struct manifest *manifest = &record->manifest;

	return find_through_links(manifest, recorded)	 ?:
		       find_through_links(manifest, resolved) ?:
		       find_through_links(manifest, callers);
}

static int refuse_unkept(const struct entry *entry, const char *name, struct error *err)
{
	if (entry && entry->type == ENTRY_DIRECTORY)
		return error_say(err, EISDIR, "%s is a folder; give --file once for each file",
				 name);
	if (entry && entry->role == ROLE_OUTPUT)
		return error_say(err, EINVAL, "the run wrote %s; --file takes one of its inputs",
				 name);
	if (entry && entry->reason)
		return error_say(err, ENOENT, "%s was not kept (%s); record again with --input %s",
				 name, entry->reason, name);
	return error_say(
		err, ENOENT,
		"the record holds no file %s; check the name, or record again with --input", name);
}

int samples_add(struct samples *samples, const struct record *record, const char *name,
		struct error *err)
{
	static const char *const stdin_names[] = { "-", "/dev/stdin", NULL };
	const struct entry *entry = str_in(name, stdin_names) ? NULL : find_entry(record, name);
	bool is_stdin = str_in(name, stdin_names) || (!entry && str_equal(name, RECORD_STDIN));

	if (!is_stdin && (!entry || !entry_is_kept_file(entry)))
		return refuse_unkept(entry, name, err);
	cleanup_free char *source =
		entry ? record_kept_path(record, entry) : record_path(record, RECORD_STDIN);

	if (is_stdin && !file_is_regular(source))
		return error_say(err, ENOENT, "the record holds no standard input; name a file");
	vec_foreach(sample, samples)
		if (str_equal(sample->path, entry ? entry->path : NULL))
			return 0;

	struct stat status = { 0 };

	stat(source, &status);
	struct sample *sample = vec_push(samples, (struct sample){ .mode = status.st_mode & 0666 });
	int r = file_read(source, SAMPLE_LIMIT, &sample->contents, err);

	if (r == -EFBIG)
		return error_say(err, EFBIG, "%s is over %zu MiB, the most that can be minimized",
				 name, SAMPLE_LIMIT / MIB);
	sample->path = entry ? xstrdup(entry->path) : NULL;
	sample->lines_before = pieces_count(&sample->contents, PIECE_LINE);
	sample->bytes_before = sample->contents.length;
	return r;
}

void samples_release(struct samples *samples)
{
	vec_foreach(sample, samples) {
		free(sample->path);
		buf_release(&sample->contents);
	}
	vec_release(samples);
}
