#include "capture/record/outcome.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/text.h"

static const char *const ending_names[] = {
	[ENDING_UNKNOWN] = "unknown",	      [ENDING_EXIT] = "exit",
	[ENDING_SIGNAL] = "signal",	      [ENDING_TIMEOUT] = "timeout",
	[ENDING_STOPPED] = "stopped",	      [ENDING_KILLED] = "killed",
	[ENDING_NOT_STARTED] = "not-started",
};

struct outcome outcome_from_wait_status(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return (struct outcome){ .ending = ENDING_EXIT,
					 .status = WEXITSTATUS(wait_status) };
	return (struct outcome){ .ending = ENDING_SIGNAL,
				 .status = 128 + WTERMSIG(wait_status),
				 .signal = WTERMSIG(wait_status),
				 .core_dumped = WCOREDUMP(wait_status) };
}

struct outcome outcome_from_shell_status(int status)
{
	if (status > 128 && status < 128 + NSIG)
		return (struct outcome){ .ending = ENDING_SIGNAL,
					 .status = status,
					 .signal = status - 128 };
	return (struct outcome){ .ending = ENDING_EXIT, .status = status };
}

bool outcome_was_cut_short(const struct outcome *outcome)
{
	return outcome->ending == ENDING_TIMEOUT || outcome->ending == ENDING_KILLED ||
	       outcome->was_terminated ||
	       (outcome->interrupted_by && outcome->status == 128 + outcome->interrupted_by);
}

bool outcome_is_failure(const struct outcome *outcome)
{
	if (outcome->ending == ENDING_EXIT)
		return outcome->was_terminated ||
		       (outcome->status != 0 && outcome->status != STATUS_SKIPPED);
	return outcome->ending != ENDING_UNKNOWN && outcome->ending != ENDING_STOPPED;
}

bool outcome_same(const struct outcome *a, const struct outcome *b)
{
	if (a->ending == ENDING_UNKNOWN || b->ending == ENDING_UNKNOWN)
		return true;
	if (outcome_was_cut_short(a) || outcome_was_cut_short(b))
		return outcome_was_cut_short(a) == outcome_was_cut_short(b);
	return (a->ending == ENDING_STOPPED) == (b->ending == ENDING_STOPPED) &&
	       a->status == b->status;
}

char *outcome_describe(const struct outcome *outcome)
{
	cleanup_free char *name = signal_name(outcome->signal);

	switch (outcome->ending) {
	case ENDING_EXIT:
		return xasprintf("exit %d%s", outcome->status,
				 outcome->was_terminated ? " after SIGTERM from outside" : "");
	case ENDING_SIGNAL:
		return xasprintf("killed by %s%s%s",
				 sigabbrev_np(outcome->signal) ? "SIG" : "signal ", name,
				 outcome_was_cut_short(outcome) ? " from outside" : "");
	case ENDING_TIMEOUT:
		return xstrdup("timed out");
	case ENDING_STOPPED:
		return xstrdup("stopped at its stop pattern");
	case ENDING_KILLED:
		return xstrdup("cut short: killed from outside, as by a time limit");
	case ENDING_NOT_STARTED:
		return xasprintf("could not start (exit %d)", outcome->status);
	default:
		return xstrdup("exit status unknown");
	}
}

static void set_signal(json_t *json, const char *key, int number)
{
	cleanup_free char *name = signal_name(number);

	if (number)
		json_set(json, key, json_string(name));
}

json_t *outcome_to_json(const struct outcome *outcome)
{
	json_t *json = json_object();
	bool known = outcome->ending != ENDING_UNKNOWN;

	json_set(json, "ending", json_string(ending_names[outcome->ending]));
	json_set(json, "status", known ? json_integer(outcome->status) : NULL);
	set_signal(json, "signal", outcome->signal);
	set_signal(json, "interrupted_by", outcome->interrupted_by);
	if (outcome->was_terminated)
		json_set(json, "terminated", json_true());
	if (outcome->core_dumped)
		json_set(json, "core_dumped", json_true());
	return json;
}

static int get_signal(const json_t *json, const char *key)
{
	const char *name = json_get_string(json, key);

	return name ? signal_from_name(name) : 0;
}

struct outcome outcome_from_json(const json_t *json)
{
	struct outcome outcome = {
		.status = (int)(json_get_integer(json, "status") & 0xff),
		.signal = get_signal(json, "signal"),
		.interrupted_by = get_signal(json, "interrupted_by"),
		.was_terminated = json_get_bool(json, "terminated"),
		.core_dumped = json_get_bool(json, "core_dumped"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(ending_names); i++)
		if (str_equal(json_get_string(json, "ending"), ending_names[i]))
			outcome.ending = (enum ending)i;
	return outcome;
}

static json_t *stored_outcome_to_json(const void *outcome)
{
	return outcome_to_json(outcome);
}

static void stored_outcome_from_json(const json_t *json, void *outcome)
{
	*(struct outcome *)outcome = outcome_from_json(json);
}

const struct field_type outcome_type = { .kind = FIELD_PLAIN,
					 .size = sizeof(struct outcome),
					 .to_json = stored_outcome_to_json,
					 .from_json = stored_outcome_from_json };
