#include "capture/inject/report.h"

#include <inttypes.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

struct sites {
	VEC_OF(const struct call_table_site *);
};

static int compare_order(const void *a, const void *b)
{
	uint64_t first = (*(const struct call_table_site *const *)a)->order;
	uint64_t second = (*(const struct call_table_site *const *)b)->order;

	return (first > second) - (first < second);
}

/* The test can write to the call table, so a stray pointer of its own may have spoiled any of it.
 */
static struct sites used_sites(const struct call_table_site *slots, size_t capacity,
			       size_t rule_count)
{
	struct sites sites = { 0 };

	for (const struct call_table_site *site = slots; site < slots + capacity; site++)
		if (site->order && site->rule < rule_count)
			vec_push(&sites, site);
	vec_sort(&sites, compare_order);
	return sites;
}

static void add_fault(struct buf *log, const struct inject_rule *rule,
		      const struct call_table_site *site, const struct call_table_fault *fault)
{
	cleanup_free char *error = errno_name(rule->trigger.error);

	buf_printf(log,
		   OWN_LOG_MARK "fault call=%s error=%s occurrence=%" PRIu64 " count=%" PRIu64
				" site=%016" PRIx64 "\n",
		   rule->call, error, site->occurrence, (uint64_t)site->count, site->id);
	if (fault->file[0]) {
		buf_add_str(log, OWN_LOG_MARK "file ");
		text_add_printable(log, fault->file, strnlen(fault->file, sizeof(fault->file)));
		buf_add_char(log, '\n');
	}
	buf_add(log, fault->frames, strnlen(fault->frames, sizeof(fault->frames)));
	buf_add_str(log, OWN_LOG_MARK "end\n");
}

static int write_faults(const struct call_table *table, const struct inject_rules *rules,
			const struct record *record, struct error *err)
{
	struct sites sites = used_sites(table->fault_sites, FAULT_LIMIT, rules->count);
	cleanup_free char *path = record_path(record, RECORD_FAULTS);
	cleanup_buf struct buf log = { 0 };

	vec_foreach(site, &sites)
		add_fault(&log, &rules->items[(*site)->rule], *site,
			  &table->faults[*site - table->fault_sites]);
	vec_release(&sites);
	if (log.length == 0)
		return 0;
	int r = dir_create_parent(path, err);

	return r < 0 ? r : file_write(path, log.data, log.length, err);
}

static int write_survey(const struct call_table *table, const struct inject_rules *rules,
			const struct record *record, struct error *err)
{
	struct sites sites = used_sites(table->surveyed, SURVEY_LIMIT, rules->count);
	cleanup_free char *path = record_path(record, RECORD_SURVEY);
	json_t *list = json_array();
	cleanup_json json_t *survey =
		json_pack("{s:b, s:o}", "complete", !table->overflowed, "call_paths", list);

	vec_foreach(each, &sites) {
		const struct call_table_site *site = *each;
		cleanup_free char *id = xasprintf("%016" PRIx64, site->id);

		json_append(list, json_pack("{s:i, s:s, s:s, s:I, s:b}", "rule", (int)site->rule,
					    "call", rules->items[site->rule].call, "site", id,
					    "occurrence", (json_int_t)site->occurrence, "threaded",
					    (int)table->rules[site->rule].threaded));
	}
	vec_release(&sites);
	return json_publish_file(path, survey, err);
}

static void warn_of_rule(const struct call_table *table, const struct inject_rules *rules,
			 size_t index, struct record *record)
{
	const struct inject_rule *rule = &rules->items[index];
	uint64_t calls = table->rules[index].calls;
	uint64_t fired = table->rules[index].fired;

	if (rule->trigger.action != ACTION_FAIL)
		return;
	if (fired == 0)
		record_warn(record,
			    "--inject %s never fired: the run made %" PRIu64
			    " matching call%s of %s",
			    rule->spec, calls, plural(calls), rule->call);
	else if (fired > UNWIND_LIMIT)
		record_warn(record,
			    "--inject %s fired %" PRIu64 " times; the first %d are reported",
			    rule->spec, fired, UNWIND_LIMIT);
}

void inject_report(const struct call_table *table, const struct inject_rules *rules,
		   struct record *record)
{
	bool surveys = false;
	bool allocates = false;
	struct error err;

	for (size_t i = 0; i < rules->count; i++) {
		surveys |= rules->items[i].trigger.action == ACTION_SURVEY;
		allocates |= rules->items[i].trigger.allocator != ALLOCATOR_NONE;
		warn_of_rule(table, rules, i, record);
	}
	if (allocates && !table->preloaded)
		record_warn(record,
			    "allocations cannot be failed in a static or set-user-id program");
	if (table->unreachable_allocator)
		record_warn(record,
			    "a program has an allocator of its own that cannot be failed; "
			    "link it as a shared library (for clang's ASan, -shared-libasan)");
	if (table->overflowed && !surveys)
		record_warn(record, "only the first %d call paths of injected faults are reported",
			    FAULT_LIMIT);
	if (write_faults(table, rules, record, &err) < 0 ||
	    (surveys && write_survey(table, rules, record, &err) < 0))
		record_warn(record, "%s", err.message);
}
