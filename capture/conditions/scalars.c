/* The conditions that are a single number: umask, nice and personality. */
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "capture/conditions/rows.h"

#define QUERY_PERSONALITY 0xffffffffUL

static long number_in(const json_t *value, int base)
{
	return json_is_string(value) ? strtol(json_string_value(value), NULL, base) : 0;
}

json_t *umask_capture(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return json_sprintf("%04o", mask);
}

int umask_apply(const json_t *mask, struct error *err)
{
	(void)err;
	umask((mode_t)number_in(mask, 8) & 0777);
	return 0;
}

json_t *nice_capture(void)
{
	return json_sprintf("%d", getpriority(PRIO_PROCESS, 0));
}

/* Anyone can be nicer. Whether this process can be less nice shows only by trying. */
json_t *nice_fit(const json_t *wanted, const json_t *all)
{
	int own = getpriority(PRIO_PROCESS, 0);
	int asked = (int)number_in(wanted, 10);

	if (asked < own &&
	    (setpriority(PRIO_PROCESS, 0, asked) < 0 || setpriority(PRIO_PROCESS, 0, own) < 0))
		return nice_capture();
	return fit_as_wanted(wanted, all);
}

int nice_apply(const json_t *nice, struct error *err)
{
	int asked = (int)number_in(nice, 10);

	if (asked != getpriority(PRIO_PROCESS, 0) && setpriority(PRIO_PROCESS, 0, asked) < 0)
		return error_set(err, errno, "cannot set the nice value %d", asked);
	return 0;
}

json_t *personality_capture(void)
{
	return json_sprintf("0x%x", (unsigned)personality(QUERY_PERSONALITY));
}

/* Docker's default seccomp profile refuses most values. */
json_t *personality_fit(const json_t *wanted, const json_t *all)
{
	int own = personality((unsigned long)number_in(wanted, 16));
	json_t *got = personality_capture();

	(void)all;
	if (own >= 0)
		personality((unsigned long)own);
	return got;
}

int personality_apply(const json_t *persona, struct error *err)
{
	long asked = number_in(persona, 16);

	if (asked != personality(QUERY_PERSONALITY) && personality((unsigned long)asked) < 0)
		return error_set(err, errno, "cannot set the personality 0x%lx", asked);
	return 0;
}
