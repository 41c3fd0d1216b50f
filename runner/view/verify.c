#include "runner/view/verify.h"

#include "base/text.h"
#include "runner/view/replay.h"
#include "runner/view/stability.h"

#define MOST_LACKS_SHOWN 5
#define MOST_DRIFT_SHOWN 3

static bool was_not_reached(const struct verified_record *result)
{
	return str_equal(result->stability.doubt, STABILITY_NO_REPLAY);
}

static void print_files(const struct verified_record *result)
{
	const struct strv *lacks = &result->verification.lacks;
	cleanup_free char *size = format_size(result->kept_bytes);

	say_field("files", "%s; %zu added, %zu dropped, %s kept",
		  verification_containment(&result->verification), result->added_files,
		  result->dropped_files, size);
	for (size_t i = 0; i < MIN_OF(lacks->count, MOST_LACKS_SHOWN); i++)
		say_field(i == 0 ? "lacks" : "", "%s", lacks->items[i]);
	if (lacks->count > MOST_LACKS_SHOWN)
		say_field("", "and more; see --json");
}

void view_verified_record(const struct verified_record *result)
{
	const struct stability *stability = &result->stability;

	if (was_not_reached(result))
		return;
	say(stability_style(stability->verdict), "%s", stability_verdict_name(stability->verdict));
	say(STYLE_PLAIN, ": %s", stability->path);
	if (!stability->doubt)
		say(STYLE_PLAIN, " came back in %zu of %zu replay%s", stability->reproduced,
		    stability->replays, plural(stability->replays));
	say(STYLE_PLAIN, "\n");
	if (stability->doubt)
		say_field("because", "%s", stability->doubt);
	if (!result->verification.is_present)
		return;
	print_files(result);
	if (result->noise_patterns > 0)
		say_field("noise", "%zu kind%s of console line", result->noise_patterns,
			  plural(result->noise_patterns));
	if (result->unchanged_because)
		say_field("not stored", "%s", result->unchanged_because);
	if (stability->verdict == STABILITY_NEVER)
		view_drift(stability->drift, MOST_DRIFT_SHOWN);
}

void view_verified_summary(const struct verified_records *results)
{
	size_t counts[STABILITY_INCONCLUSIVE + 1] = { 0 };
	size_t self_contained = 0;
	size_t not_reached = 0;

	vec_foreach(result, results) {
		not_reached += was_not_reached(result);
		counts[result->stability.verdict] += !was_not_reached(result);
		self_contained += result->verification.is_self_contained;
	}
	if (results->count == 0) {
		say(STYLE_PLAIN, "No record there has failed.\n");
		return;
	}
	say(STYLE_BOLD,
	    "\n%zu stable, %zu flaky, %zu never, %zu inconclusive; %zu of %zu self-contained\n",
	    counts[STABILITY_STABLE], counts[STABILITY_FLAKY], counts[STABILITY_NEVER],
	    counts[STABILITY_INCONCLUSIVE], self_contained, results->count);
	if (not_reached > 0)
		say(STYLE_NOTICE, "There was no time left for %zu record%s.\n", not_reached,
		    plural(not_reached));
}
