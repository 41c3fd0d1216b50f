#include "analyze/logs/finding/frames.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"

#define RECURSION_MINIMUM 3

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const *const runtime_prefixes = LIST(
	"__interceptor_", "___interceptor_", "__asan", "__lsan", "__msan", "__tsan", "__ubsan",
	"__hwasan", "__nsan", "__rtsan", "__tysan", "__sanitizer", "__interception", "_platform_",
	"std::", "__gnu_cxx::", "__gnu_debug::", "__cxa_", "__cxxabiv1::", "_Unwind_",
	"operator new", "operator delete", "__libc_", "__GI_", "_IO_", "_dl_", "__pthread_",
	"__assert", "__mem", "__str", "__stp", "__wcs", "__fortify_", "__chk_fail", "__stack_chk_",
	"__vfprintf", "__vsnprintf", "__vsprintf", "__printf", "__restore_rt", "_int_malloc",
	"_int_free", "testing::", "Catch::", "doctest::", "boost::unit_test::", "pthread_mutex_",
	"pthread_cond_", "pthread_rwlock_");

/* clang prints an interceptor under the plain name of what it intercepts. */
static const char *const *const runtime_functions =
	LIST("_start", "abort", "aligned_alloc", "asprintf", "bcmp", "bzero", "calloc", "clone",
	     "clone3", "__clone", "__clone3", "fprintf", "fputs", "fread", "free", "fwrite",
	     "gsignal", "malloc", "malloc_printerr", "memalign", "memchr", "memcmp",
	     "MemcmpInterceptorCommon", "memcpy", "memmove", "memset", "posix_memalign", "printf",
	     "printf_common", "pthread_create", "pthread_join", "pthread_kill", "puts", "raise",
	     "realloc", "reallocarray", "snprintf", "sprintf", "start_thread", "stpcpy",
	     "strcasecmp", "strcat", "strchr", "strcmp", "strcpy", "strdup", "strlen",
	     "strncasecmp", "strncat", "strncmp", "strncpy", "strndup", "strnlen", "strrchr",
	     "strstr", "vasprintf", "vfprintf", "vprintf", "vsnprintf", "vsprintf");

static const char *const *const runtime_modules = LIST(
	"libasan.", "liblsan.", "libtsan.", "libubsan.", "libhwasan.", "libclang_rt.", "libc.so",
	"libc-2.", "libm.so", "libpthread", "libstdc++.", "libc++.", "libc++abi.", "libgcc_s.",
	"ld-linux", "ld-2.", "ld-musl", "libsystem_", "libdyld.", "vgpreload_", "linux-vdso");

static const char *const *const runtime_files = LIST(
	"/libsanitizer/", "/compiler-rt/", "sanitizer_common", "/include/c++/", "/libstdc++-v3/",
	"sysdeps/", "/csu/", "/usr/include/", "vg_replace_", "/glibc-", "/googletest/");

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (**prefixes == *text && str_starts(text, *prefixes))
			return true;
	return false;
}

/* There, "clone" or "free" is no function of the C library. */
static bool is_other_language(const char *file)
{
	return str_in(strrchr(file, '.') ?: "", LIST(".py", ".js", ".mjs", ".ts", ".java", ".go"));
}

bool frame_is_user(const struct frame *frame)
{
	if (frame->library || frame->unreliable || frame->aside)
		return false;
	if (frame->file && !frame->address && is_other_language(frame->file))
		return true;
	if (frame->function && (starts_with_any(frame->function, runtime_prefixes) ||
				str_in(frame->function, runtime_functions)))
		return false;
	if (frame->module && starts_with_any(path_basename(frame->module), runtime_modules))
		return false;
	if (frame->file && str_contains_any(frame->file, runtime_files))
		return false;
	return frame->function || frame->file || frame->module;
}

const struct frame *stack_user_frame(const struct stack *stack)
{
	vec_foreach(frame, stack)
		if (frame_is_user(frame))
			return frame;
	return NULL;
}

char *frame_name(const struct frame *frame)
{
	if (frame->function)
		return xstrdup(frame->function);
	if (frame->module && !frame->module_offset && frame->address)
		return xasprintf("%s@0x%" PRIx64, path_basename(frame->module), frame->address);
	if (frame->module)
		return xasprintf("%s+0x%" PRIx64, path_basename(frame->module),
				 frame->module_offset);
	return frame->address ? xasprintf("0x%" PRIx64, frame->address) : xstrdup("??");
}

/* The length of "operator<<", "operator()" or "operator new[]" at `at`, or 0. */
static size_t operator_length(const char *name, const char *at)
{
	const char *end = str_after(at, "operator");

	if (!end || isalnum((unsigned char)*end) || *end == '_' ||
	    (at > name && at[-1] != ':' && at[-1] != ' '))
		return 0;
	if (str_starts(end, "()"))
		end += 2;
	else if (*end == ' ')
		end += strcspn(end, "(");
	else
		end += strspn(end, "+-*/%^&|~!=<>,[]");
	return (size_t)(end - at);
}

/* Just past the bracket that closes the one at `at`, or the end of the text. */
static const char *skip_brackets(const char *at)
{
	int depth = 0;

	do {
		if (strchr("(<[{", *at))
			depth++;
		else if (strchr(")]}", *at) || (*at == '>' && at[-1] != '-'))
			depth--;
	} while (*++at && depth > 0);
	return at;
}

/* Copies the qualified name out of a declaration. */
static void add_declared_name(struct buf *out, const char *text)
{
	for (const char *at = text, *next; *at; at = next) {
		size_t length = operator_length(text, at);

		next = length ? at + length : strchr("(<[{", *at) ? skip_brackets(at) : at + 1;
		if (*at == '(' && out->length && !str_starts(at, "(anonymous")) {
			/* Parameters end the name, unless something is nested in the function. */
			next = str_after(next, " const") ?: next;
			if (!str_starts(next, "::"))
				return;
		} else if (*at == ' ' && (*next == '[' || (*next == '<' && out->length))) {
			if (*next == '[')
				return;
		} else if (*at == ' ' || *at == '*' || *at == '&') {
			buf_set_length(out, 0); /* all so far was the return type */
		} else if (!str_starts(at, "[abi:")) {
			buf_add(out, at, (size_t)(next - at));
		}
	}
}

static void drop_suffixes(char *name)
{
	static const char *const suffixes[] = { "@",	  ".cold",     ".isra.", ".constprop.",
						".part.", ".lto_priv", ".llvm.", ".localalias" };

	array_foreach(suffix, suffixes) {
		char *at = strstr(name + 1, *suffix);

		if (at)
			*at = '\0';
	}
}

char *function_name_clean(const char *text, size_t length)
{
	cleanup_free char *copy = xstrndup(text, length);
	cleanup_free char *trimmed = str_trimmed(copy);
	cleanup_free char *named = str_substitute(trimmed, "(anonymous namespace)::", "");
	cleanup_free char *plain = str_substitute(named, "{anonymous}::", "");
	cleanup_buf struct buf name = { 0 };

	if (str_in(plain, LIST("", "??", "???", "<null>", "<unknown>")))
		return NULL;
	buf_reserve(&name, 1);
	add_declared_name(&name, plain);
	if (!name.length)
		return take_ptr(plain);
	drop_suffixes(name.data);
	return buf_take(&name);
}

struct top_frames stack_top_frames(const struct stack *stack, size_t depth, bool with_inlined)
{
	bool has_user_code = stack_user_frame(stack);
	struct top_frames top = { 0 };

	vec_foreach(frame, stack) {
		if (!depth || top.count == ARRAY_SIZE(top.items))
			break;
		if ((has_user_code ? !frame_is_user(frame) : frame->unreliable) || frame->aside ||
		    (frame->inlined && !with_inlined) ||
		    !(frame->function || frame->module || frame->file))
			continue;
		top.items[top.count++] = frame;
		/* A frame without a name may be a static runtime's, so it does not use up the
		 * depth. */
		depth -= frame->function || frame->file;
	}
	return top;
}

char *stack_recursion(const struct stack *stack)
{
	cleanup_strv struct strv names = { 0 };
	cleanup_strv struct strv recurring = { 0 };

	vec_foreach(frame, stack)
		if (frame_is_user(frame))
			strv_push_owned(&names, frame_name(frame));
	strv_sort(&names);
	for (size_t i = RECURSION_MINIMUM - 1; i < names.count; i++)
		if (str_equal(names.items[i], names.items[i - (RECURSION_MINIMUM - 1)]))
			strv_push_unique(&recurring, names.items[i]);
	return recurring.count ? strv_join(&recurring, " ") : NULL;
}
