/* The files of a record. The first byte of the input says which. */
#include "analyze/compare/run/analysis.h"
#include "base/path.h"
#include "capture/conditions/conditions.h"
#include "capture/keep/origin.h"
#include "capture/record/lines.h"
#include "capture/record/manifest.h"
#include "capture/record/run_json.h"
#include "tests/fuzz/lib/fuzz.h"

static const char *const names[] = { RECORD_JSON, RECORD_ARGS, RECORD_ENV, RECORD_STATUS,
				     RECORD_LOG };

/* Conditions are text in run.json, and are parsed when a replay is planned. */
static void read_conditions(const struct record *record)
{
	cleanup(differences_release) struct differences differences = { 0 };
	cleanup_json json_t *fitted = conditions_fit(record->conditions);

	conditions_compare(record->conditions, fitted, &differences);
}

/* The files in the order of `names`. One that is empty is left out. */
static void read_record(struct input input)
{
	cleanup_record struct record record = { 0 };
	cleanup_record struct record copy = { 0 };
	cleanup_analysis struct analysis analysis = { 0 };
	struct error err;

	array_foreach(name, names) {
		struct input part = input_cut(&input);
		const char *path = fuzz_file(*name, part);

		if (part.length == 0)
			unlink(path);
	}
	if (record_load(fuzz_folder(), &record, &err) < 0)
		return;
	record_was_edited(&record, RECORD_ARGS);
	read_conditions(&record);
	record_copy(&copy, &record);
	if (!copy.legacy)
		require_json(run_json_build(&copy));
	if (analysis_of_record(&record, &(struct analysis_options){ .config = fuzz_no_config() },
			       &analysis, &err) == 0)
		require_json(analysis_to_json(&analysis));
}

/* cmd.args: any file is read or refused, and any strings come back byte for byte. */
static void read_lines(struct input input)
{
	cleanup_strv struct strv strings = { 0 };
	cleanup_strv struct strv decoded = { 0 };
	cleanup_strv struct strv edited = { 0 };
	cleanup_strv struct strv legacy = { 0 };
	cleanup_buf struct buf raw = { 0 };
	cleanup_buf struct buf encoded = { 0 };
	struct lines_note note = { 0 };
	struct error err;

	buf_add(&raw, input.bytes, input.length);
	for (size_t at = 0; at < raw.length; at += strlen(raw.data + at) + 1)
		strv_push(&strings, raw.data + at);
	lines_encode(&strings, &encoded, &note);

	REQUIRE(lines_decode(&encoded, &note, &decoded, &err) == 0);
	REQUIRE(strv_equal(&strings, &decoded) && lines_match(&decoded, &note));

	lines_decode(&raw, &note, &edited, &err);
	lines_decode(&raw, &(struct lines_note){ 0 }, &legacy, &err);
	free(note.checksum);
}

/* What is accepted names only clean paths, and is written and read back unchanged. */
static void read_manifest(struct input input)
{
	cleanup(manifest_release) struct manifest manifest = { 0 };
	cleanup(manifest_release) struct manifest again = { 0 };
	const char *path = fuzz_file("manifest.json", input);
	struct error err;

	if (manifest_read(path, &manifest, &err) < 0)
		return;
	vec_foreach(entry, &manifest) {
		REQUIRE(path_is_clean(entry->path));
		REQUIRE(!entry_is_kept_file(entry) ||
			strspn(entry->digest.hex, "0123456789abcdef") == SHA256_HEX_LENGTH);
	}
	REQUIRE(manifest_write(&manifest, path, &err) == 0);
	REQUIRE(manifest_read(path, &again, &err) == 0 && again.count == manifest.count);
	for (size_t i = 0; i < manifest.count; i++) {
		cleanup_json json_t *written = entry_to_json(&manifest.items[i]);
		cleanup_json json_t *rewritten = entry_to_json(&again.items[i]);

		REQUIRE(json_equal(written, rewritten));
	}
}

/* `before`, which `seal` reads when the recorder was killed. */
static void read_snapshot(struct input input)
{
	cleanup_record struct record record = { .dir = xstrdup(fuzz_folder()) };
	cleanup_snapshot struct snapshot snapshot = { .record = &record };

	fuzz_file(RECORD_BEFORE, input);
	snapshot_load(&snapshot);
	vec_foreach(held, &snapshot.held)
		REQUIRE(path_is_clean(held->path) && (size_t)held->status.st_size < input.length);
	cleanup_timeline struct timeline timeline = timeline_of(&snapshot);

	map_foreach(entry, &timeline.existed)
		REQUIRE(path_is_clean(entry->key));
}

void fuzz_one(struct input input)
{
	static void (*const readers[])(struct input) = {
		['r'] = read_record,
		['a'] = read_lines,
		['m'] = read_manifest,
		['b'] = read_snapshot,
	};
	size_t letter = input.length ? (unsigned char)input.bytes[0] : 0;

	if (letter < ARRAY_SIZE(readers) && readers[letter])
		readers[letter]((struct input){ input.bytes + 1, input.length - 1 });
}
