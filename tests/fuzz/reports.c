/*
 * The keys of one of refail.json's "reports", as a line of "KEY VALUE" each, and then a log to read
 * by it. Most mutations of JSON are no JSON, and would never reach the reader of tables.
 */
#include "analyze/logs/scan/scan.h"
#include "base/text.h"
#include "tests/fuzz/lib/fuzz.h"

static int read_report(struct own_format *own, const char *text, struct error *err)
{
	cleanup_strv struct strv lines = { 0 };

	strv_split(&lines, text, "\n");
	strv_foreach(line, &lines) {
		cleanup_free char *key = xstrndup(line, strcspn(line, " "));
		const char *value = str_after(line + strlen(key), " ") ?: "";
		int r = str_equal(key, "gap")
				? own_format_set_number(own, key, strtoll(value, NULL, 10), err)
				: own_format_set_text(own, key, value, err);

		if (r < 0)
			return r;
	}
	return own_format_finish(own, err);
}

void fuzz_one(struct input input)
{
	cleanup_free char *keys = input_text(input_cut(&input));
	cleanup_rules struct rules rules = { 0 };
	cleanup_scan_result struct scan_result result = { 0 };
	struct error err;

	if (read_report(vec_push(&rules.formats, (struct own_format){ 0 }), keys, &err) < 0 ||
	    scan_log(fuzz_file("run.log", input), &rules, &result, &err) < 0)
		return;
	vec_foreach(finding, &result.findings) {
		json_t *json = finding_to_json(finding);

		REQUIRE(finding->first_line >= 1 && finding->first_line <= finding->last_line);
		REQUIRE(str_equal(json_get_string(json, "kind"), finding->kind));
		require_json(json);
	}
}
