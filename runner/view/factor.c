#include "runner/view/factor.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"
#include "runner/view/experiment.h"

#define WIDEST_VALUE 160

static char *variable_state(const char *name, const char *value)
{
	cleanup_free char *quoted = value ? shell_quote(value) : NULL;

	return value ? xasprintf("%s=%s", name, quoted) : xasprintf("%s unset", name);
}

static char *cpus_state(const char *list)
{
	size_t count = conditions_count_cpus(list);

	return xasprintf("%zu CPU%s, number%s %s", count, plural(count), plural(count), list);
}

static char *condition_state(const struct difference *factor, const char *value)
{
	uint64_t bytes;

	if (str_equal(factor->what, "signal"))
		return xasprintf("SIG%s %s", factor->name, value ?: "at its default");
	if (str_equal(factor->what, "cpus"))
		return cpus_state(value);
	if (str_equal(factor->what, "aslr"))
		return xasprintf("address randomization %s", value);
	if (str_starts(factor->path, CONDITIONS_OPEN "."))
		return xasprintf("%s %s %s", factor->what, factor->name, value ?: "closed");
	if (str_starts(factor->path, "host.") || str_starts(factor->path, "ids."))
		return xasprintf("%s %s", factor->name, value);
	if (str_starts(factor->path, "streams."))
		return xasprintf("%s: %s", factor->name, value ?: "none");
	if (!str_starts(factor->path, "limits."))
		return xasprintf("%s %s", factor->path, value ?: "unset");

	bool is_round = numbers_are_bytes(factor) && parse_size(value, &bytes) && bytes > 0 &&
			bytes % KIB == 0;
	bool in_mib = is_round && bytes % MIB == 0;
	const char *kind = str_ends(factor->path, ".hard") ? "hard limit" : "limit";

	if (!is_round)
		return xasprintf("%s %s %s", factor->name, kind, value);
	return xasprintf("%s %s %" PRIu64 " %s", factor->name, kind, bytes / (in_mib ? MIB : KIB),
			 in_mib ? "MiB" : "KiB");
}

/* A bare number says little, so it is shown after the option that it follows: "-j 8". */
static char *argument_state(const struct strv *argv, const struct difference *factor,
			    const char *value)
{
	const char *before = factor->position > 0 ? argv->items[factor->position - 1] : "";
	cleanup_strv struct strv words = { 0 };
	long number;

	if (factor->a && factor->b && *before == '-' && parse_long(value, &number))
		strv_push(&words, before);
	strv_push(&words, value ?: factor->name);
	cleanup_free char *quoted = shell_join(&words);

	return xasprintf("%sargument %s", value ? "" : "no ", quoted);
}

static char *full_state(const struct record *record, const struct difference *factor,
			const char *value)
{
	if (factor->aspect == ASPECT_ENV)
		return variable_state(factor->name, value);
	if (factor->aspect == ASPECT_CONDITION)
		return condition_state(factor, value);
	if (factor->aspect == ASPECT_STDIN)
		return xasprintf("standard input (%s)", value);
	if (factor->aspect == ASPECT_INJECT)
		return xasprintf("%s--inject %s", value ? "" : "no ", factor->name);
	if (factor->aspect == ASPECT_ARGV)
		return argument_state(&record->argv, factor, value);
	const char *path = path_under(factor->name, record->cwd);

	return value ? xasprintf("file %s (%s)", path ?: factor->name, value)
		     : xasprintf("no file %s", path ?: factor->name);
}

char *factor_describe(const struct record *record, const struct difference *factor, bool failing)
{
	cleanup_free char *state = full_state(record, factor, failing ? factor->a : factor->b);

	if (factor->aspect == ASPECT_ARGV && str_equal(factor->a, factor->b))
		str_replace(&state, xasprintf("%s where the %s run has it", state,
					      failing ? "failing" : "passing"));
	return text_clipped(state, WIDEST_VALUE);
}

static char *number_text(const struct difference *factor, uint64_t number)
{
	if (number == THRESHOLD_UNLIMITED)
		return xstrdup("unlimited");
	if (numbers_are_bytes(factor) && numbers_step(factor) > 1)
		return xasprintf("%" PRIu64 " KiB", number / KIB);
	return xasprintf("%" PRIu64 "%s", number, numbers_are_bytes(factor) ? " bytes" : "");
}

char *factor_describe_threshold(const struct difference *factor, const struct threshold *threshold)
{
	cleanup_free char *fails = number_text(factor, threshold->fails);
	cleanup_free char *passes = number_text(factor, threshold->passes);
	cleanup_free char *at_fails = tally_describe(&threshold->at_fails);
	cleanup_free char *at_passes = tally_describe(&threshold->at_passes);

	return xasprintf("fails at %s and %s (%s), not at %s (%s)", fails,
			 threshold->fails < threshold->passes ? "below" : "above", at_fails, passes,
			 at_passes);
}
