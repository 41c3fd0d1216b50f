#include "analyze/reports/coverage/llvm.h"

#include <ctype.h>

#include "analyze/reports/coverage/lcov.h"
#include "base/dir.h"
#include "base/text.h"
#include "base/tool.h"

#define PROFDATA "llvm-profdata"
#define PATH_FOLDER_LIMIT 100000

static int run_tool(const struct strv *argv, struct buf *output, struct error *err)
{
	cleanup_buf struct buf errors = { 0 };
	struct tool tool = {
		.argv = (const char *const *)strv_array(argv),
		.output = output,
		.errors = &errors,
	};
	int r = tool_run(&tool, err);
	const char *message = buf_str(&errors);

	if (r <= 0)
		return r;
	return error_say(err, EBADMSG, "%s failed: %.*s", argv->items[0],
			 (int)strcspn(message, "\n"), message);
}

static int merge_profiles(const char *profdata, const struct llvm_run *run, struct error *err)
{
	cleanup_strv struct strv argv = { 0 };

	strv_push(&argv, profdata);
	strv_split(&argv, "merge -sparse -o", " ");
	strv_push(&argv, run->merged);
	strv_extend(&argv, &run->profiles);
	return run_tool(&argv, NULL, err);
}

/* "" and each "-N" for which PATH has an llvm-profdata-N. */
static void list_suffixes(struct strv *suffixes)
{
	cleanup_strv struct strv dirs = { 0 };

	strv_push(suffixes, "");
	strv_split(&dirs, getenv("PATH") ?: "", ":");
	strv_foreach(dir, &dirs) {
		cleanup_strv struct strv names = { 0 };

		dir_list(dir, PATH_FOLDER_LIMIT, &names, NULL);
		strv_foreach(name, &names) {
			const char *suffix = str_after(name, PROFDATA);

			if (suffix && suffix[0] == '-' && isdigit((unsigned char)suffix[1]))
				strv_push_unique(suffixes, suffix);
		}
	}
}

static int find_tools_and_merge(struct llvm_reader *reader, const struct llvm_run *run,
				struct error *err)
{
	cleanup_strv struct strv suffixes = { 0 };
	const char *profdata = getenv("LLVM_PROFDATA");
	const char *cov = getenv("LLVM_COV");
	struct error why = { 0 };

	list_suffixes(&suffixes);
	strv_foreach(suffix, &suffixes) {
		cleanup_free char *name =
			profdata ? xstrdup(profdata) : xasprintf(PROFDATA "%s", suffix);
		int r = merge_profiles(name, run, &why);

		if (r == 0) {
			reader->profdata = take_ptr(name);
			reader->cov = cov ? xstrdup(cov) : xasprintf("llvm-cov%s", suffix);
			return 0;
		}
		if (profdata || r == -EINTR)
			break;
	}
	return error_say(err, ENOTSUP,
			 "%s; install the llvm-profdata and llvm-cov of the compiler's version, or "
			 "name them in LLVM_PROFDATA and LLVM_COV",
			 why.message);
}

int llvm_read(struct llvm_reader *reader, const struct llvm_run *run, struct coverage *coverage,
	      struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	cleanup_buf struct buf text = { 0 };
	int r = reader->profdata ? merge_profiles(reader->profdata, run, err)
				 : find_tools_and_merge(reader, run, err);

	if (r < 0)
		return r;
	strv_push(&argv, reader->cov);
	strv_split(&argv, "export -format=lcov -instr-profile", " ");
	strv_push(&argv, run->merged);
	for (size_t i = 0; i < run->objects.count; i++) {
		if (i > 0)
			strv_push(&argv, "-object");
		strv_push(&argv, run->objects.items[i]);
	}
	r = run_tool(&argv, &text, err);
	if (r < 0 || text.length == 0)
		return r;
	r = lcov_read_text(text.data, run->dir, reader->catalog, coverage, err);
	return r < 0 ? error_wrap(err, r, "the output of %s", reader->cov) : 0;
}

void llvm_reader_release(struct llvm_reader *reader)
{
	str_replace(&reader->profdata, NULL);
	str_replace(&reader->cov, NULL);
}
