#include "analyze/logs/parsers/kernel/dump.h"

#include <ctype.h>

#include "analyze/logs/reader/shape.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/demangle.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define NAME_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.$"
#define BUILD_ID_LENGTH 40
#define SHORTEST_RULE 20

static const struct marker {
	const char *prefix;
	enum dump_type type;
} markers[] = {
	{ "Call Trace:", DUMP_TRACE },
	{ "Call trace:", DUMP_TRACE },
	{ "Backtrace:", DUMP_TRACE },
	{ "backtrace:", DUMP_TRACE },
	{ "backtrace (crc", DUMP_TRACE },
	{ "</TASK>", DUMP_STACK_END },
	{ "<TASK>", DUMP_SECTION },
	{ "---[ end ", DUMP_REPORT_END },
	{ "Kernel Offset: ", DUMP_REPORT_END },
	{ "Rebooting in ", DUMP_REPORT_END },
};

/* What stands before the interrupted function. User-space addresses have no name, and never match.
 */
static const char *const pc_labels[] = {
	"RIP: 0010:", "RIP: e030:", "IP: ",  "EIP: ", "EIP is at ", /* x86 */
	"pc : ",      "PC is at ",				    /* Arm */
	"epc : ",     "epc   : ",   "ERA: ",			    /* RISC-V, MIPS, LoongArch */
	"NIP ",							    /* PowerPC */
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static const char *read_hex(const char *text, uint64_t *ret)
{
	const char *digits = str_after(text, "0x");
	size_t length = digits ? strspn(digits, HEX_DIGITS) : 0;

	if (length == 0 || length > 16)
		return NULL;
	*ret = strtoull(digits, NULL, 16);
	return digits + length;
}

/* Skips "[<ffffffff81234567>] ", "[c0000000] " and a bare "ffffffff81234567 ". */
static const char *skip_addresses(const char *text)
{
	for (;; text = skip_blanks(text)) {
		size_t digits = strspn(text + (*text == '['), HEX_DIGITS);
		const char *end = str_starts(text, "[<") ? strstr(text, ">]") : NULL;

		if (end)
			text = end + 2;
		else if (*text == '[' && digits >= 8 && text[digits + 1] == ']')
			text += digits + 2;
		else if (*text != '[' && digits >= 8 && text[digits] == ' ')
			text += digits;
		else
			return text;
	}
}

const char *dump_place_read(const char *text, struct frame *frame)
{
	size_t length = strcspn(text, ": ");
	char *end;

	if (text[length] != ':' || !isdigit((unsigned char)text[length + 1]) ||
	    !memchr(text, '.', length))
		return NULL;

	cleanup_free char *file = xstrndup(text, length);

	str_replace(&frame->file, path_normalize(file));
	frame->line = strtol(text + length + 1, &end, 10);
	if (end[0] == ':' && isdigit((unsigned char)end[1]))
		frame->column = strtol(end + 1, &end, 10);
	return end;
}

/* decode_stacktrace.sh: " (inner.h:12 (discriminator 1) outer.c:34)". The last is the frame's. */
static const char *read_decoded_places(const char *text, struct frame *frame)
{
	const char *at = str_after(text, " (");

	while (at && (at = dump_place_read(at, frame) ?: shape_skip(at, "*:?"))) {
		if (str_starts(at, " (discriminator") && strchr(at, ')'))
			at = strchr(at, ')') + 1;
		if (*at == ')')
			return at + 1;
		at = str_after(at, " ");
	}
	return NULL;
}

/* " [inline]", " [module]" or " [module 0123abcd…]" */
static const char *read_bracket(const char *text, struct frame *frame)
{
	const char *name = str_after(text, " [");
	size_t length = name ? strspn(name, NAME_CHARACTERS "-") : 0;

	if (!length)
		return text;

	const char *id = name + length + (name[length] == ' ');
	size_t id_length = strspn(id, HEX_DIGITS);

	if (id[id_length] != ']')
		return text;
	if (str_starts(name, "inline]"))
		frame->inlined = frame->aside = true;
	else
		str_replace(&frame->module, xstrndup(name, length));
	if (id_length)
		str_replace(&frame->build_id, xstrndup(id, id_length));
	return id + id_length + 1;
}

static void set_names(struct frame *frame, const char *text, size_t length)
{
	frame->symbol = xstrndup(text, length);

	/* Compilers keep inventing suffixes, and no C name holds a dot. */
	cleanup_free char *plain = xstrndup(text, strcspn(frame->symbol, "."));

	frame->function = demangle(plain);
}

const char *dump_frame_read(const char *text, struct frame *ret)
{
	const char *name = text + (*text == '.'); /* 64-bit PowerPC's entry points */
	size_t length = strspn(name, NAME_CHARACTERS);
	const char *at = name + length, *place;
	cleanup(frame_release) struct frame frame = { 0 };

	if (!length || isdigit((unsigned char)*name) || *name == '.')
		return NULL;
	if (*at == '+' && !((at = read_hex(at + 1, &frame.symbol_offset)) && *at == '/' &&
			    (at = read_hex(at + 1, &frame.symbol_size))))
		return NULL;

	bool has_offset = at > name + length;

	at = read_bracket(at, &frame);

	bool decoded = (place = read_decoded_places(at, &frame));

	if (decoded)
		at = place + (*place == ' ' ? 1 + strspn(place + 1, NAME_CHARACTERS) : 0);
	else if (*at == ' ' && (place = dump_place_read(at + 1, &frame)))
		at = read_bracket(place, &frame);
	if (!has_offset && !frame.inlined && !decoded)
		return NULL;
	set_names(&frame, name, length);
	*ret = frame;
	frame = (struct frame){ 0 };
	return at;
}

/* arm64 says where its unwinder found a frame: "(C)", "(T)", "(FK)". */
static bool is_origin_mark(const char *text)
{
	return *text == '(' && str_equal(text + 1 + strspn(text + 1, "CFKT"), ")");
}

/* What may follow a frame on its line. */
static bool read_frame_end(const char *text, struct frame *frame)
{
	text = skip_blanks(text + (*text == ')'));
	if (str_equal(text, "(P)")) /* arm64: an exception's pc, and its link register */
		frame->returns = false;
	else if (str_equal(text, "(L)") || str_equal(text, "(unreliable)"))
		frame->unreliable = true;
	else if (*text && !is_origin_mark(text))
		return false;
	return true;
}

/* Drops the "<IRQ>" or "<EOI>" that kernels before 4.10 print in front of a frame. */
static const char *skip_section(const char *text)
{
	const char *end = *text == '<' ? strstr(text, "> ") : NULL;

	return end ? skip_blanks(end + 1) : text;
}

static bool read_stack_frame(const char *text, struct frame *ret)
{
	/* 32-bit Arm: "[<c01>] (callee) from [<c02>] (caller+0x10/0x14)" */
	const char *from = strstr(text, " from ");
	const char *at = skip_addresses(from ? from + 6 : skip_section(text));

	if (from && *text != '[' && strchr(text, ' ') != from)
		return false;
	at = skip_addresses(at + (*at == '('));

	bool guessed = str_starts(at, "? ");
	const char *end = dump_frame_read(guessed ? at + 2 : at, ret);

	if (!end) /* code without a name, or a kernel without kallsyms */
		end = read_hex(guessed ? at + 2 : at, &ret->address);
	ret->returns = true;
	ret->unreliable = guessed;
	return end && read_frame_end(end, ret);
}

static bool read_pc(const char *text, struct frame *ret)
{
	array_foreach(label, pc_labels)
		if (**label == *text && str_starts(text, *label))
			return dump_frame_read(skip_addresses(text + strlen(*label)), ret);
	/* s390: "Krnl PSW : mask address (name+0x1f/0x80)" */
	return str_starts(text, "Krnl PSW : ") && strchr(text, '(') &&
	       dump_frame_read(strchr(text, '(') + 1, ret);
}

static enum dump_type read_type(const char *text, struct frame *frame)
{
	if (!*text)
		return DUMP_BLANK;
	array_foreach(marker, markers)
		if (*marker->prefix == *text && str_starts(text, marker->prefix))
			return marker->type;
	if (str_starts(text, "CPU: ") && strstr(text, " Comm: "))
		return DUMP_TASK;
	if (strspn(text, "=") >= SHORTEST_RULE && !text[strspn(text, "=")])
		return DUMP_RULE;
	if (strstr(text, " printk messages dropped"))
		return DUMP_DROPPED;
	if (read_pc(text, frame))
		return DUMP_PC;
	if (read_stack_frame(text, frame))
		return DUMP_FRAME;
	frame_release(frame);

	/* Registers and held locks name functions too, but after a label. */
	const char *offset = strstr(text, "+0x") ?: strstr(text, "/0x");

	return offset && offset < text + strcspn(text, " :") ? DUMP_GARBLED : DUMP_OTHER;
}

struct dump_line dump_line_read(const char *text, uint64_t number)
{
	struct dump_line line = { .text = skip_blanks(text), .number = number };

	line.type = read_type(line.text, &line.frame);
	return line;
}

void dump_line_release(struct dump_line *line)
{
	frame_release(&line->frame);
}

static void set_number(struct finding *finding, const char *key, const char *text,
		       const char *label)
{
	const char *at = strstr(text, label);

	if (at && isdigit((unsigned char)at[strlen(label)]))
		finding_set_detail(finding, key, json_integer(atol(at + strlen(label))));
}

static void set_text(struct finding *finding, const char *key, const char *start, const char *end)
{
	cleanup_free char *text = xstrndup(start, (size_t)(end - start));

	finding_set_detail(finding, key, json_text(text));
}

/* "CPU: 0 UID: 0 PID: 26 Comm: demo Tainted: G    B   6.12.0 #1 PREEMPT(full) BUILD-ID" */
void dump_task_read(const char *text, struct finding *finding)
{
	const char *task = strstr(text, " Comm: ") + strlen(" Comm: ");
	const char *taint = strstr(task, " Kdump: ") ?: strstr(task, " Not tainted") ?:
								strstr(task, " Tainted: ");
	const char *build = taint ? strstr(taint, " #") : NULL;

	set_number(finding, "cpu", text, "CPU: ");
	set_number(finding, "pid", text, " PID: ");
	if (taint)
		set_text(finding, "task", task, taint);
	if (!build || build == taint)
		return;

	const char *release = (const char *)memrchr(taint, ' ', (size_t)(build - taint)) + 1;
	const char *last = strrchr(text, ' ') + 1;

	set_text(finding, "kernel", release, build + 1 + strcspn(build + 1, " "));
	if (strspn(last, HEX_DIGITS) == BUILD_ID_LENGTH && !last[BUILD_ID_LENGTH])
		finding_set_detail(finding, "kernel_build_id", json_text(last));
}
