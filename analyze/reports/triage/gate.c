#include "analyze/reports/triage/gate.h"

#include "base/clock.h"
#include "base/text.h"

enum quarantine {
	QUARANTINE_NONE,
	QUARANTINE_HOLDS,
	QUARANTINE_EXPIRED,
};

/* It holds to the end of its day, in UTC. */
static enum quarantine quarantine_of(const json_t *entry)
{
	const char *until = json_get_string(entry, "quarantine");

	if (!until)
		return QUARANTINE_NONE;
	cleanup_free char *now = format_utc(clock_wall_ns());

	return strncmp(now, until, strlen(until)) <= 0 ? QUARANTINE_HOLDS : QUARANTINE_EXPIRED;
}

bool cause_is_quarantined(const struct cause *cause)
{
	vec_foreach(occurrence, &cause->occurrences)
		if (quarantine_of(occurrence->history) != QUARANTINE_HOLDS)
			return false;
	return true;
}

/* A failure that comes and goes is expected to come again, unless someone has fixed it. */
static bool was_fixed_before(const json_t *entry, int64_t failed_ns)
{
	static const char *const steady[] = { "regression", "configuration", "from-start", NULL };
	const char *pattern = json_get_string(entry, "pattern");

	return str_equal(json_get_string(entry, "status"), "fixed") &&
	       (json_get_bool(entry, "fix_confirmed") || (pattern && str_in(pattern, steady))) &&
	       !str_equal(json_get_string(entry, "state"), "not-a-bug") &&
	       failed_ns >= json_get_integer(json_object_get(entry, "passing_since"), "started_ns");
}

static bool is_new(const json_t *entry, const struct run_summary *run)
{
	enum quarantine quarantine = quarantine_of(entry);

	if (run->passed_on_retry || quarantine == QUARANTINE_HOLDS)
		return false;
	return !entry || quarantine == QUARANTINE_EXPIRED ||
	       was_fixed_before(entry, run->started_ns);
}

bool cause_is_new(const struct triage *triage, const struct cause *cause)
{
	vec_foreach(occurrence, &cause->occurrences)
		if (!cause->infrastructure &&
		    is_new(occurrence->history, triage_run(triage, occurrence->run)))
			return true;
	return false;
}
