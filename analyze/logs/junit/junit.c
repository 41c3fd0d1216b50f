#include "analyze/logs/junit/junit.h"

#include <expat.h>

#include "base/clock.h"
#include "base/dynlib.h"
#include "base/file.h"
#include "base/text.h"

/* clang-format off */
#define EXPAT_FUNCTIONS(F)                                                                         \
	F(XML_ParserCreate) F(XML_ParserFree) F(XML_SetUserData) F(XML_SetElementHandler)          \
	F(XML_SetCharacterDataHandler) F(XML_SetEntityDeclHandler) F(XML_Parse) F(XML_StopParser)  \
	F(XML_GetErrorCode) F(XML_ErrorString) F(XML_GetCurrentLineNumber)
/* clang-format on */

DYNLIB_DECLARE(expat, EXPAT_FUNCTIONS);
DYNLIB_DEFINE(expat, EXPAT_FUNCTIONS, "libexpat.so.1", "libexpat1")

struct reader {
	XML_Parser parser;
	int (*each)(const struct junit_case *test, void *context);
	void *context;
	int result;	     /* of `each` */
	const char *refusal; /* why the file is not taken, or NULL */
	bool saw_root;
	int64_t suite_started_ns;
	char *suite;
	struct junit_case test; /* `name` is NULL outside a test case */
	struct buf *text;	/* where the current element's text goes, or NULL */
};

static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (str_equal(attributes[0], name) && *attributes[1])
			return attributes[1];
	return NULL;
}

/* A time without a zone is taken as UTC. */
static int64_t parse_timestamp(const char *text)
{
	struct tm fields = { 0 };
	struct tm zone = { 0 };
	const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : NULL;

	/* Nanoseconds since 1970 overflow in 2262. */
	if (!rest || fields.tm_year < 70 || fields.tm_year > 360)
		return 0;
	long offset =
		strptime(rest + strspn(rest, ".0123456789"), "%z", &zone) ? zone.tm_gmtoff : 0;

	return (timegm(&fields) - offset) * NS_PER_SECOND;
}

static void add_text(struct buf *text, const char *more, size_t length)
{
	buf_add(text, more, length);
	if (text->length > 2 * JUNIT_TEXT_LIMIT)
		buf_drop_front(text, text->length - JUNIT_TEXT_LIMIT);
}

static void case_release(struct junit_case *test)
{
	free(test->name);
	free(test->summary);
	buf_release(&test->message);
	buf_release(&test->output);
	*test = (struct junit_case){ 0 };
}

static void begin_case(struct reader *reader, const char **attributes)
{
	static const char *const not_run[] = { "notrun", "disabled", "skipped", NULL };
	const char *name = attribute(attributes, "name");
	const char *class = attribute(attributes, "classname");
	const char *status = attribute(attributes, "status");

	case_release(&reader->test);
	name = name ? name : "unnamed";
	reader->test.name =
		class && !str_equal(class, name) ? xasprintf("%s.%s", class, name) : xstrdup(name);
	reader->test.own_name = strchr(reader->test.name, '\0') - strlen(name);
	reader->test.started_ns = reader->suite_started_ns;
	if (status && str_in(status, not_run))
		reader->test.result = JUNIT_SKIPPED;
}

static void begin_in_case(struct reader *reader, const char *element, const char **attributes)
{
	static const char *const failures[] = { "failure", "error", "flakyFailure", "flakyError",
						NULL };
	struct junit_case *test = &reader->test;
	const char *message = attribute(attributes, "message");

	if (str_in(element, failures)) {
		test->result = JUNIT_FAILED;
		test->passed_on_retry = str_starts(element, "flaky");
		reader->text = &test->message;
		if (!test->summary)
			test->summary = xstrdup_or_null(message);
		if (message) {
			add_text(&test->message, message, strlen(message));
			buf_add_char(&test->message, '\n');
		}
	} else if (str_equal(element, "system-out") || str_equal(element, "system-err")) {
		reader->text = &test->output;
	} else if (str_equal(element, "skipped") && test->result != JUNIT_FAILED) {
		test->result = JUNIT_SKIPPED;
	}
}

static void refuse(struct reader *reader, const char *reason)
{
	reader->refusal = reason;
	expat.XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *data, const char *element, const char **attributes)
{
	struct reader *reader = data;

	if (str_equal(element, "testsuite") || str_equal(element, "testsuites")) {
		int64_t started_ns = parse_timestamp(attribute(attributes, "timestamp"));

		reader->suite_started_ns = started_ns ? started_ns : reader->suite_started_ns;
		str_replace(&reader->suite, xstrdup_or_null(attribute(attributes, "name")));
		reader->saw_root = true;
	} else if (!reader->saw_root) {
		refuse(reader, "it does not start with <testsuites> or <testsuite>");
	} else if (str_equal(element, "testcase")) {
		begin_case(reader, attributes);
	} else if (reader->test.name) {
		begin_in_case(reader, element, attributes);
	}
}

static void on_end(void *data, const char *element)
{
	struct reader *reader = data;
	struct buf *text = take_ptr(reader->text);

	if (text && text->length > 0 && text->data[text->length - 1] != '\n')
		buf_add_char(text, '\n');
	if (!str_equal(element, "testcase") || !reader->test.name)
		return;
	reader->test.suite = reader->suite;
	reader->result = reader->each(&reader->test, reader->context);
	case_release(&reader->test);
	if (reader->result < 0)
		expat.XML_StopParser(reader->parser, XML_FALSE);
}

static void on_text(void *data, const char *text, int length)
{
	struct reader *reader = data;

	if (reader->text)
		add_text(reader->text, text, (size_t)length);
}

/* No test runner declares entities, and a few lines of them can expand to gigabytes. */
static void on_entity(void *data, const char *name, int is_parameter, const char *value, int length,
		      const char *base, const char *system, const char *public,
		      const char *notation)
{
	(void)name, (void)is_parameter, (void)value, (void)length;
	(void)base, (void)system, (void)public, (void)notation;
	refuse(data, "it declares an entity");
}

static int parse_file(struct reader *reader, int fd, const char *path, struct error *err)
{
	char chunk[64 * KIB];
	ssize_t got;

	do {
		got = fd_read(fd, chunk, sizeof(chunk));
		if (got < 0)
			return error_set(err, (int)-got, "cannot read %s", path);
		if (expat.XML_Parse(reader->parser, chunk, (int)got, got == 0) == XML_STATUS_OK)
			continue;
		if (reader->result < 0)
			return reader->result;
		if (!reader->refusal)
			reader->refusal =
				expat.XML_ErrorString(expat.XML_GetErrorCode(reader->parser));
		return error_say(err, EINVAL,
				 "%s is not JUnit XML (line %lu: %s); give a folder of records or "
				 "a whole report",
				 path, expat.XML_GetCurrentLineNumber(reader->parser),
				 reader->refusal);
	} while (got > 0);
	return 0;
}

int junit_read(const char *path, int (*each)(const struct junit_case *test, void *context),
	       void *context, struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);
	int r = fd < 0 ? fd : expat_load(err);

	if (r < 0)
		return r;
	struct reader reader = { .parser = expat.XML_ParserCreate(NULL),
				 .each = each,
				 .context = context };

	if (!reader.parser)
		alloc_fail();
	expat.XML_SetUserData(reader.parser, &reader);
	expat.XML_SetElementHandler(reader.parser, on_start, on_end);
	expat.XML_SetCharacterDataHandler(reader.parser, on_text);
	expat.XML_SetEntityDeclHandler(reader.parser, on_entity);
	r = parse_file(&reader, fd, path, err);
	case_release(&reader.test);
	free(reader.suite);
	expat.XML_ParserFree(reader.parser);
	return r;
}
