#include "analyze/reports/history/sample.h"

#include <signal.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* Of a log that is longer than twice this, so much is kept at the failure and at the end. */
#define EXCERPT_SIZE (64 * KIB)
#define LINES_BEFORE_FAILURE 20

static const struct list_fact {
	const char *key;
	size_t offset;
} list_facts[] = {
	{ "argv", offsetof(struct record, argv) },
	{ "pass_patterns", offsetof(struct record, settings.pass_patterns) },
	{ "fail_patterns", offsetof(struct record, settings.fail_patterns) },
	{ "ignore_patterns", offsetof(struct record, settings.ignore_patterns) },
	{ "infra_patterns", offsetof(struct record, settings.infra_patterns) },
	{ "stop_patterns", offsetof(struct record, settings.stop_patterns) },
};

static struct strv *list_in(struct record *record, const struct list_fact *fact)
{
	return (struct strv *)((char *)record + fact->offset);
}

static json_t *facts_of(struct record *record)
{
	json_t *facts = json_object();

	json_set_bytes(facts, "name", record->name);
	json_set_bytes(facts, "cwd", record->cwd);
	json_set_bytes(facts, "workspace", record->workspace);
	json_set_bytes(facts, "program", record->program.path);
	json_set_bytes(facts, "ctest_pass", record->settings.ctest_pass);
	json_set_bytes(facts, "ctest_fail", record->settings.ctest_fail);
	json_set(facts, "outcome", outcome_to_json(&record->outcome));
	array_foreach(fact, list_facts)
		json_set(facts, fact->key, json_from_strv(list_in(record, fact)));
	return facts;
}

static struct record record_of(const json_t *facts, const char *dir)
{
	struct record record = {
		.dir = xstrdup(dir),
		.state = RECORD_SEALED,
		.name = json_get_bytes(facts, "name"),
		.cwd = json_get_bytes(facts, "cwd"),
		.workspace = json_get_bytes(facts, "workspace"),
		.program.path = json_get_bytes(facts, "program"),
		.settings.ctest_pass = json_get_bytes(facts, "ctest_pass"),
		.settings.ctest_fail = json_get_bytes(facts, "ctest_fail"),
		.outcome = outcome_from_json(json_object_get(facts, "outcome")),
	};

	array_foreach(fact, list_facts)
		json_to_strv(json_object_get(facts, fact->key), list_in(&record, fact));
	return record;
}

/* Where the line after the first `lines` begins. */
static off_t offset_after_lines(int fd, uint64_t lines)
{
	char chunk[64 * KIB];
	off_t offset = 0;

	for (ssize_t got; lines > 0 && (got = pread(fd, chunk, sizeof(chunk), offset)) > 0;)
		for (ssize_t i = 0; i < got && lines > 0; i++, offset++)
			lines -= chunk[i] == '\n';
	return offset;
}

static void add_bytes(struct buf *out, int fd, off_t from, size_t length)
{
	ssize_t got = pread(fd, buf_reserve(out, length), length, from);

	buf_set_length(out, out->length + (size_t)MAX_OF(got, 0));
	if (got > 0 && out->data[out->length - 1] != '\n')
		buf_add_char(out, '\n');
}

/* The line on which the failure begins, if that is in this log; else 0. */
static uint64_t failure_line(const struct record *record, const char *group, const char *path)
{
	const struct analysis_options options = { .symbolize = true };
	cleanup_analysis struct analysis analysis = { 0 };

	if (analysis_of_record(record, &options, &analysis, NULL) < 0)
		return 0;
	const struct finding *failure = analysis_failure_of_group(&analysis, group);

	return failure && str_equal(path_basename(failure->log ?: RECORD_LOG), path_basename(path))
		       ? failure->first_line
		       : 0;
}

static void add_excerpt(struct buf *out, const struct record *record, const char *group,
			const char *path)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	off_t start = 0;

	if (size > (off_t)(2 * EXCERPT_SIZE)) {
		uint64_t line = failure_line(record, group, path);

		start = offset_after_lines(fd, line - MIN_OF(line, LINES_BEFORE_FAILURE));
	}
	if (size - start > (off_t)(2 * EXCERPT_SIZE)) {
		add_bytes(out, fd, start, EXCERPT_SIZE);
		start = size - (off_t)EXCERPT_SIZE;
	}
	if (size > start)
		add_bytes(out, fd, start, (size_t)(size - start));
}

int sample_of_record(const char *dir, const char *group, struct sample *ret, struct error *err)
{
	cleanup_record struct record record = { 0 };
	cleanup_strv struct strv logs = { 0 };
	int r = record_load(dir, &record, err);

	if (r < 0)
		return r;
	*ret = (struct sample){ .facts = facts_of(&record) };
	record_list_logs(&record, &logs);
	strv_foreach(path, &logs)
		add_excerpt(&ret->log, &record, group, path);
	return 0;
}

struct sample sample_of_text(const char *name, const char *text)
{
	cleanup_record struct record record = { .name = xstrdup(name),
						.outcome = outcome_from_shell_status(1) };

	strv_push(&record.argv, name);
	struct sample sample = { .facts = facts_of(&record) };

	buf_add_str(&sample.log, text);
	return sample;
}

void sample_release(struct sample *sample)
{
	json_release(&sample->facts);
	buf_release(&sample->log);
}

static int analyze_in_folder(const struct sample *sample, struct analysis *ret, struct error *err)
{
	cleanup_tree char *dir = NULL;
	int r = dir_create_temporary("refail-sample", &dir, err);

	if (r < 0)
		return r;
	cleanup_record struct record record = record_of(sample->facts, dir);
	cleanup_free char *log = record_path(&record, RECORD_LOG);

	r = file_write(log, buf_str(&sample->log), sample->log.length, err);
	return r < 0 ? r : analysis_of_record(&record, &(struct analysis_options){ 0 }, ret, err);
}

int sample_analyze(const struct sample *sample, struct analysis *ret, struct error *err)
{
	sigset_t endings;
	sigset_t before;

	/* Ctrl-C waits for the moment that it takes to remove the folder again. */
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	sigprocmask(SIG_BLOCK, &endings, &before);
	int r = analyze_in_folder(sample, ret, err);

	sigprocmask(SIG_SETMASK, &before, NULL);
	return r;
}
