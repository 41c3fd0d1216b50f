#include "tests/fuzz/lib/fuzz.h"

#include <stdio.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

#define CUT "\n--cut--\n"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static char *folder;
static struct map paths;
static char *output;
static size_t output_length;

static void remove_folder(void)
{
	tree_discard(&folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	json_setup();
	REQUIRE(dir_create_temporary("refail-fuzz", &folder, NULL) == 0);
	atexit(remove_folder);
	setenv("NO_COLOR", "1", true);
	stdout = open_memstream(&output, &output_length);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	fuzz_one((struct input){ .bytes = (const char *)bytes, .length = length });
	return 0;
}

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

struct input input_cut(struct input *input)
{
	const char *cut = memmem(input->bytes, input->length, CUT, strlen(CUT));
	struct input part = { input->bytes, cut ? (size_t)(cut - input->bytes) : input->length };
	size_t taken = part.length + (cut ? strlen(CUT) : 0);

	input->bytes += taken;
	input->length -= taken;
	return part;
}

bool input_starts(struct input input, const void *prefix, size_t length)
{
	return input.length >= length && memcmp(input.bytes, prefix, length) == 0;
}

char *input_text(struct input input)
{
	return xstrndup(input.bytes, input.length);
}

const char *fuzz_folder(void)
{
	return folder;
}

const char *fuzz_file(const char *name, struct input contents)
{
	struct map_entry *known = map_add(&paths, name, NULL);

	if (!known->pointer)
		known->pointer = path_join(folder, name);
	/* Truncating a file instead would make ext4 write it to the disk each time. */
	unlink(known->pointer);
	REQUIRE(file_write(known->pointer, contents.bytes, contents.length, NULL) == 0);
	return known->pointer;
}

const char *fuzz_no_config(void)
{
	static const char *path;

	return path ?: (path = fuzz_file("no-rules.json", (struct input){ "{}", 2 }));
}

void require_json(json_t *value)
{
	REQUIRE(json_dumpb(value, NULL, 0, JSON_ENCODE_ANY) > 0);
	json_decref(value);
}

void require_printable_output(void)
{
	REQUIRE(fflush(stdout) == 0);
	for (size_t at = 0, size; at < output_length; at += size) {
		size = utf8_char_length(output + at, output_length - at);
		REQUIRE(size > 0);
		REQUIRE(output[at] == '\n' || !text_is_control((unsigned char *)output + at));
	}
	rewind(stdout);
}
