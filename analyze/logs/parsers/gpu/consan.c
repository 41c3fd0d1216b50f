/* ConSan, the race checker for AMD GPU shared memory. It prints one record for each lane. */
#include <inttypes.h>

#include "analyze/logs/parsers/gpu/hooks.h"
#include "base/text.h"

#define KIND_ACCESS_CONFLICT 1
#define READER_LIMIT 32768

struct engine {
	const char *record;
	const char *type;
	const char *first; /* the keys of the two offsets */
	const char *second;
	const char *summary; /* the record that counts them */
	const char *counters[2];
	const char *flag; /* in place of counters: a field that tells of a race, and of no place */
};

static const struct engine engines[] = {
	{ .record = "conflict ",
	  .type = "sampled_conflict",
	  .first = "first_instruction",
	  .second = "second_instruction",
	  .summary = "auto report ",
	  .counters = { "conflicts", "immediate_conflicts" } },
	{ .type = "supercollider_mismatch",
	  .summary = "SC auto report ",
	  .flag = " mismatch=true" },

	/* Earlier releases */
	{ .record = "MOI auto replay diagnostic ",
	  .type = "record_replay_conflict",
	  .first = "first_inst",
	  .second = "second_inst",
	  .summary = "MOI auto replay reader=",
	  .counters = { "diagnostics" } },
	{ .record = "MOI auto sampled conflict ",
	  .type = "sampled_conflict",
	  .first = "first_instruction",
	  .second = "second_instruction",
	  .summary = "MOI auto report reader=",
	  .counters = { "sampled_conflicts", "sampled_immediate_conflicts" } },
	{ .record = "MOI auto diagnostic ",
	  .type = "inline_shadow_conflict",
	  .first = "first_inst",
	  .second = "second_inst" },
};

static const char *const kind_names[] = {
	[KIND_ACCESS_CONFLICT] = "race",
	[2] = "metadata full",
	[3] = "barrier divergence",
};

static const char *const access_names[] = { "access", "read", "write", "read-write", "atomic" };

/* The records of one code object that are alike, or a summary's count of them. */
struct site {
	const struct engine *engine;
	struct reader reader; /* of the first record */
	uint64_t kind;
	struct instruction pair[2];
	bool is_summary;
	uint64_t count;
	uint64_t first_line;
	uint64_t last_line;
	char *text; /* the first record */
};

struct consan {
	struct kernel_names kernels;
	struct {
		VEC_OF(struct site);
	} sites;
	struct map by_key;
	struct map listed; /* by reader_key: its records that no summary has counted yet */
};

static struct instruction read_instruction(const char *record, const char *offset_key,
					   const char *access_key)
{
	struct instruction instruction = { 0 };
	uint64_t access = 0;

	instruction.known = hook_number(record, offset_key, &instruction.offset);
	hook_number(record, access_key, &access);
	instruction.role = access_names[access < ARRAY_SIZE(access_names) ? access : 0];
	return instruction;
}

static char *reader_key(const struct site *site)
{
	return xasprintf("%s %" PRIu64, site->engine->type, site->reader.handle);
}

static void note_listed(struct consan *consan, const struct site *site)
{
	cleanup_free char *key = reader_key(site);

	if (consan->listed.count < READER_LIMIT)
		map_add(&consan->listed, key, NULL)->index++;
}

/* Takes the conflicts that have a record of their own off a summary's count. */
static void deduct_listed(struct consan *consan, struct site *summary)
{
	cleanup_free char *key = reader_key(summary);
	struct map_entry *entry = map_find(&consan->listed, key);
	uint64_t listed = entry ? MIN_OF(entry->index, summary->count) : 0;

	if (entry)
		entry->index -= listed;
	summary->count = consan->listed.count < READER_LIMIT ? summary->count - listed : 0;
}

static void add_site(struct consan *consan, struct site site, const char *record,
		     const struct log_line *line, struct scan *scan)
{
	site.reader.process = consan->kernels.process;
	hook_number(record, "reader", &site.reader.handle);
	if (site.is_summary)
		deduct_listed(consan, &site);
	else
		note_listed(consan, &site);
	if (!site.count)
		return;

	/* Its fingerprint makes one code object of the readers of many processes. */
	cleanup_free char *object =
		(site.is_summary ? NULL : hook_field(record, "code_object"))
			?: xasprintf("%u %" PRIu64, site.reader.process, site.reader.handle);
	cleanup_free char *key =
		xasprintf("%s %d %.64s %" PRIu64 " %s %" PRIx64 " %s %" PRIx64, site.engine->type,
			  site.is_summary, object, site.kind, site.pair[0].role ?: "",
			  site.pair[0].offset, site.pair[1].role ?: "", site.pair[1].offset);
	struct map_entry *entry = map_find(&consan->by_key, key);

	if (entry) {
		consan->sites.items[entry->index].count += site.count;
		consan->sites.items[entry->index].last_line = line->number;
	} else if (consan->sites.count < HOOK_SITE_LIMIT) {
		site.first_line = site.last_line = line->number;
		site.text = xstrndup(record, KIB);
		map_add(&consan->by_key, key, NULL)->index = consan->sites.count;
		vec_push(&consan->sites, site);
	} else {
		scan_warn(scan, "ConSan reports more than %d sites; the rest are left out",
			  HOOK_SITE_LIMIT);
	}
}

static void read_conflict(struct consan *consan, const struct engine *engine, const char *record,
			  const struct log_line *line, struct scan *scan)
{
	struct instruction a = read_instruction(record, engine->first, "first_kind");
	struct instruction b = read_instruction(record, engine->second, "second_kind");
	bool swap = b.offset < a.offset || (b.offset == a.offset && strcmp(b.role, a.role) < 0);
	struct site site = { .engine = engine,
			     .kind = KIND_ACCESS_CONFLICT,
			     .pair = { swap ? b : a, swap ? a : b },
			     .count = 1 };

	hook_number(record, "kind", &site.kind);
	add_site(consan, site, record, line, scan);
}

static void read_summary(struct consan *consan, const struct engine *engine, const char *record,
			 const struct log_line *line, struct scan *scan)
{
	struct site site = { .engine = engine, .kind = KIND_ACCESS_CONFLICT, .is_summary = true };
	uint64_t count;

	site.count = engine->flag && strstr(record, engine->flag);
	/* One conflict may be in both counters. */
	array_foreach(counter, engine->counters)
		if (*counter && hook_number(record, *counter, &count))
			site.count = MAX_OF(site.count, count);
	add_site(consan, site, record, line, scan);
}

/* A run that ConSan did not fully check has no finding, but is not known to be free of races. */
static void warn_of_gaps(const char *record, struct scan *scan)
{
	if ((str_starts(record, "analysis verdict ") || str_starts(record, "coverage ")) &&
	    strstr(record, "_complete=false"))
		scan_warn(scan, "ConSan's analysis was incomplete, so it may have missed races");
	else if (str_starts(record, "MOI auto replay ") && strstr(record, " skipped "))
		scan_warn(scan, "ConSan skipped a code object, so it may have missed races");
	else if (str_starts(record, "load rejection "))
		scan_warn(scan, "ConSan refused to load a code object, which was not checked");
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct consan *consan = state;
	const char *record = hook_record(line->text);

	if (!record)
		return PARSE_IGNORED;
	kernel_names_read(&consan->kernels, record, scan);
	warn_of_gaps(record, scan);
	array_foreach(engine, engines) {
		if (engine->record && str_starts(record, engine->record))
			read_conflict(consan, engine, record, line, scan);
		else if (engine->summary && str_starts(record, engine->summary))
			read_summary(consan, engine, record, line, scan);
	}
	return PARSE_DONE;
}

/* The first record's two parties, or else all of it. */
static char *describe_example(const struct site *site)
{
	cleanup_free char *first = hook_field(site->text, "first_lds");
	cleanup_free char *second = hook_field(site->text, "second_lds");
	cleanup_free char *first_lanes = hook_field(site->text, "first_lane_mask");
	cleanup_free char *second_lanes = hook_field(site->text, "second_lane_mask");

	if (!first || !second || !first_lanes || !second_lanes)
		return xstrdup(site->text);
	return xasprintf("first record: LDS bytes %s by lanes %s, against %s by lanes %s",
			 strstr(site->text, " first_lds_known=false") ? "unknown" : first,
			 first_lanes, second, second_lanes);
}

static void emit_site(const struct consan *consan, const struct site *site, struct scan *scan)
{
	const char *name = site->kind < ARRAY_SIZE(kind_names) ? kind_names[site->kind] : NULL;
	const char *kernel =
		kernel_names_find(&consan->kernels, site->reader,
				  site->pair[0].known ? &site->pair[0].offset : NULL)
			?: kernel_names_find(&consan->kernels, site->reader,
					     site->pair[1].known ? &site->pair[1].offset : NULL);
	cleanup_free char *object = hook_field(site->text, "code_object");
	cleanup_free char *what =
		name ? xasprintf("ConSan: %s", name)
		     : xasprintf("ConSan: diagnostic of kind %" PRIu64, site->kind);
	cleanup_finding struct finding finding = {
		.kind = "consan",
		.count = site->count,
		.first_line = site->first_line,
		.last_line = site->last_line,
	};

	if (!finding.count)
		return;
	finding.type = site->kind == KIND_ACCESS_CONFLICT
			       ? xstrdup(site->engine->type)
			       : xasprintf("%s_kind_%" PRIu64, site->engine->type, site->kind);
	finding.message = describe_example(site);
	if (site->is_summary && !site->engine->flag)
		finding_set_damage(&finding, "ConSan counted these, but printed no record of them");
	hook_describe(&finding, what, kernel, object, site->pair);
	scan_emit(scan, &finding);
}

static void finish(void *state, struct scan *scan)
{
	struct consan *consan = state;

	vec_foreach(site, &consan->sites) {
		if (site->is_summary) /* its records may have come after it */
			deduct_listed(consan, site);
		emit_site(consan, site, scan);
		free(site->text);
	}
	vec_release(&consan->sites);
	map_release(&consan->by_key);
	map_release(&consan->listed);
	kernel_names_release(&consan->kernels);
}

const struct parser parser_consan = {
	.triggers = TRIGGERS(HOOK_MARKER),
	.state_size = sizeof(struct consan),
	.feed = feed,
	.finish = finish,
};
