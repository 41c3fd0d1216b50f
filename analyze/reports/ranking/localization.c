#include "analyze/reports/ranking/localization.h"

#include <ctype.h>

#include "analyze/reports/ranking/kinship.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"

static void add_findings(struct cause *cause, const struct observation *run)
{
	const struct finding *primary = run->analysis->primary;
	const struct stacks *stops = &run->coverage->stops;
	bool has_stack = primary && primary->stacks.count &&
			 clues_add_finding(&cause->clues, CLUE_STACK, primary);

	cause->crashed = stops->count > 0;
	cause->wrong_answer = !has_stack && !cause->crashed &&
			      (!primary || primary->weight == WEIGHT_VERDICT ||
			       str_equal(primary->kind, KIND_TEST));
	/* A plain crash or a hang prints no stack, but the replay took one. */
	if (!has_stack && stops->count)
		clues_add_stack(&cause->clues, CLUE_STACK, &stops->items[0],
				"the stack where it stopped", 1);
	if (primary && cause->clues.count == 0)
		clues_add_finding(&cause->clues, CLUE_STACK, primary);
	vec_foreach(finding, &run->analysis->findings) {
		if (!str_equal(finding->kind, KIND_INJECTION))
			continue;
		clues_add_finding(&cause->clues, CLUE_INJECTION, finding);
		strv_push_unique(&cause->injections, finding->title ?: "a fault");
	}
}

static struct cause *add_cause(struct localization *localization, const char *group,
			       const struct observation *run)
{
	struct cause *cause = vec_push(&localization->causes, (struct cause){ 0 });

	cause->group = xstrdup(group);
	cause->title = xstrdup(run->analysis ? run->analysis->title : "the failing tracefiles");
	for (uint32_t line = 0; line < run->coverage->times.count; line++)
		coverage_add(&cause->example_coverage, line, run->coverage->times.items[line]);
	if (run->record)
		record_copy(&cause->example, run->record);
	if (run->analysis)
		add_findings(cause, run);
	return cause;
}

void localization_add_failing(struct localization *localization, const struct observation *run)
{
	const char *group = localization->options.together || !run->group ? "" : run->group;
	struct cause *cause = NULL;

	vec_foreach(known, &localization->causes)
		if (str_equal(known->group, group))
			cause = known;
	if (!cause)
		cause = add_cause(localization, group, run);
	strv_push(&cause->runs, run->name);
	spectrum_add(&cause->failing, &localization->catalog, run->coverage);
	if (run->record)
		commit_of_record(run->record, &cause->commit);
}

void localization_add_passing(struct localization *localization, const struct observation *run)
{
	spectrum_add(&localization->passing, &localization->catalog, run->coverage);
	vec_foreach(cause, &localization->causes) {
		if (!run->record || !cause->example.dir)
			continue;
		/* A passing run of the very same command beats any other. */
		double nearness = coverage_similarity(run->coverage, &cause->example_coverage) +
				  strv_equal(&run->record->argv, &cause->example.argv);

		if (nearness > cause->nearness) {
			record_release(&cause->nearest);
			record_copy(&cause->nearest, run->record);
			cause->nearness = nearness;
		}
	}
}

void localization_leave_out(struct localization *localization, const char *run, const char *format,
			    ...)
{
	va_list arguments;

	va_start(arguments, format);
	vec_push(&localization->left_out,
		 (struct omission){ xstrdup(run), xvasprintf(format, arguments) });
	va_end(arguments);
}

PRINTF_LIKE(2, 3) static void warn(struct localization *localization, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cleanup_free char *text = xvasprintf(format, arguments);

	va_end(arguments);
	strv_push_unique(&localization->warnings, text);
}

/* The record whose kept program was measured; NULL if today's was. */
static const struct record *built_record(const struct localization *localization,
					 const struct cause *cause)
{
	return localization->current ? NULL : &cause->example;
}

/* The record's copy of a file is the one that its program was built from. */
static void load_source(struct localization *localization, const struct cause *cause,
			const char *path)
{
	const struct record *record = built_record(localization, cause);
	const struct entry *kept = record ? manifest_find(&record->manifest, path) : NULL;
	struct stat status;

	if (sources_find(&localization->sources, path))
		return;
	if (kept && entry_is_kept_file(kept)) {
		cleanup_free char *copy = record_kept_path(record, kept);

		sources_load(&localization->sources, path, copy);
		return;
	}
	sources_load(&localization->sources, path, path);
	if (record && record->dir && stat(path, &status) == 0 &&
	    !stamp_predates_run(status.st_mtim, record))
		warn(localization, "%s has changed since the run, so its lines may have moved",
		     path);
}

static void load_sources(struct localization *localization, const struct cause *cause,
			 const struct suspects *suspects)
{
	for (size_t i = 0; i < suspects->count && i < localization->options.top; i++)
		load_source(localization, cause,
			    localization_place(localization, suspects->items[i].line).file);
}

static void rank_cause(struct localization *localization, struct cause *cause,
		       const enum file_scope *scopes)
{
	const struct localize_options *options = &localization->options;
	struct ranking_input input = {
		.catalog = &localization->catalog,
		.scopes = scopes,
		.failing = &cause->failing,
		.passing = &localization->passing,
		.formula = options->formula,
		.clues = options->spectrum_only ? NULL : &cause->clues,
		.crashed = cause->crashed,
	};
	struct error err;

	if (cause->commit.id && commit_add_clues(&cause->commit, built_record(localization, cause),
						 &cause->clues, &err) < 0)
		warn(localization, "the bisected commit %.*s is not used: %s",
		     git_short_length(cause->commit.id), cause->commit.id, err.message);
	ranking_make(&input, &cause->ranking);
	load_sources(localization, cause, &cause->ranking.lines);
	load_sources(localization, cause, &cause->ranking.functions);
	chain_make(localization, cause, &cause->chain);
}

static void cause_release(struct cause *cause)
{
	free(cause->group);
	free(cause->title);
	strv_release(&cause->runs);
	spectrum_release(&cause->failing);
	clues_release(&cause->clues);
	commit_release(&cause->commit);
	record_release(&cause->example);
	coverage_release(&cause->example_coverage);
	strv_release(&cause->injections);
	record_release(&cause->nearest);
	ranking_release(&cause->ranking);
	chain_release(&cause->chain);
}

static void join_related_causes(struct localization *localization)
{
	struct cause *causes = localization->causes.items;
	size_t count = localization->causes.count;
	cleanup_free const struct spectrum **groups = xcalloc(count + 1, sizeof(*groups));

	for (size_t i = 0; i < count; i++)
		groups[i] = causes[i].wrong_answer ? &causes[i].failing : NULL;
	cleanup_free size_t *families = kinship_find(groups, count, &localization->passing,
						     localization->catalog.lines.count);

	for (size_t i = 0; i < count; i++) {
		struct cause *first = &causes[families[i]];

		if (families[i] == i)
			continue;
		first->joined++;
		strv_extend(&first->runs, &causes[i].runs);
		spectrum_join(&first->failing, &causes[i].failing);
		if (!first->commit.id) {
			first->commit = causes[i].commit;
			causes[i].commit = (struct blamed_commit){ 0 };
		}
		cause_release(&causes[i]);
	}
	localization->causes.count = 0;
	for (size_t i = 0; i < count; i++)
		if (families[i] == i)
			causes[localization->causes.count++] = causes[i];
}

static int by_size(const void *first, const void *second)
{
	const struct cause *a = first;
	const struct cause *b = second;

	if (a->runs.count != b->runs.count)
		return a->runs.count < b->runs.count ? 1 : -1;
	return strcmp(a->runs.items[0], b->runs.items[0]);
}

void localization_finish(struct localization *localization)
{
	cleanup_free enum file_scope *scopes =
		scope_of_files(&localization->catalog, localization->options.excluded);

	catalog_assign_functions(&localization->catalog);
	join_related_causes(localization);
	vec_sort(&localization->causes, by_size);
	vec_foreach(cause, &localization->causes)
		rank_cause(localization, cause, scopes);
	if (localization->catalog.is_cut)
		warn(localization,
		     "cut: lines past number %d of a file, or %d of all files, are not ranked",
		     SOURCE_LINE_LIMIT, CATALOG_LINE_LIMIT);
	if (localization->causes.count && localization->passing.runs == 0)
		warn(localization,
		     "with no passing run, coverage cannot tell the executed lines apart; "
		     "name the passing records too");
}

void localization_release(struct localization *localization)
{
	vec_foreach(cause, &localization->causes)
		cause_release(cause);
	vec_foreach(omission, &localization->left_out) {
		free(omission->run);
		free(omission->reason);
	}
	vec_release(&localization->causes);
	vec_release(&localization->left_out);
	catalog_release(&localization->catalog);
	spectrum_release(&localization->passing);
	strv_release(&localization->warnings);
	sources_release(&localization->sources);
	*localization = (struct localization){ .options = localization->options };
}

struct place localization_place(const struct localization *localization, uint32_t line)
{
	const struct catalog *catalog = &localization->catalog;
	const struct catalog_line *entry = &catalog->lines.items[line];
	struct place place = {
		.file = catalog->files.items[entry->file].path,
		.line = entry->number,
		.function = catalog_function_name(catalog, entry->function),
	};

	place.source = sources_line(&localization->sources, place.file, place.line);
	while (place.source && isspace((unsigned char)*place.source))
		place.source++;
	return place;
}

char *cause_short_path(const struct cause *cause, const char *path)
{
	char *shown = path_for_display(path);
	const char *workspace = cause->example.workspace;

	if (*shown == '/' && workspace && path_under(path, workspace))
		str_replace(&shown, xstrdup(path_under(path, workspace)));
	return shown;
}

char *cause_describe_basis(const struct localization *localization, const struct cause *cause)
{
	static const char *const kind_words[CLUE_KIND_COUNT] = {
		[CLUE_STACK] = "the stack",
		[CLUE_INJECTION] = "the injected fault",
		[CLUE_COMMIT] = "the bisected commit",
	};
	cleanup_strv struct strv parts = { 0 };
	struct buf text = { 0 };

	strv_push(&parts, localization->options.formula->title);
	vec_foreach(suspect, &cause->ranking.lines)
		if (suspect->trait.score > 0)
			strv_push_unique(&parts, "hit counts");
	for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++) {
		vec_foreach(suspect, &cause->ranking.lines)
			if (suspect->evidence[kind].clue)
				strv_push_unique(&parts, kind_words[kind]);
	}
	buf_printf(&text, "%zu failing and %zu passing run%s, ranked by ", cause->failing.runs,
		   localization->passing.runs, plural(localization->passing.runs));
	for (size_t i = 0; i < parts.count; i++)
		buf_printf(&text, "%s%s",
			   i == 0		 ? ""
			   : i + 1 < parts.count ? ", "
						 : " and ",
			   parts.items[i]);
	if (cause->joined)
		buf_printf(&text, "; takes in %zu other failures that share its code",
			   cause->joined);
	return buf_take(&text);
}
