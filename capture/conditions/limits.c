/* Resource limits. Values are strings, because JSON integers cannot hold them all. */
#include <sys/resource.h>

#include "base/text.h"
#include "capture/conditions/rows.h"

static const struct limit_kind {
	const char *name;
	int resource;
	bool hampers_recorder;
	/* Defaults above this vary with the machine, and hardly a test comes near them. Or 0. */
	rlim_t ample;
} kinds[] = {
	{ "core", RLIMIT_CORE, false, 0 },
	{ "cpu", RLIMIT_CPU, true, 0 },
	{ "fsize", RLIMIT_FSIZE, true, 0 },
	{ "locks", RLIMIT_LOCKS, false, 0 },
	{ "memlock", RLIMIT_MEMLOCK, false, 8 * MIB },
	{ "msgqueue", RLIMIT_MSGQUEUE, false, 0 },
	{ "nice", RLIMIT_NICE, false, 0 },
	{ "nofile", RLIMIT_NOFILE, true, 65536 },
	{ "nproc", RLIMIT_NPROC, true, 10000 },
	{ "rss", RLIMIT_RSS, false, 0 },
	{ "rtprio", RLIMIT_RTPRIO, false, 0 },
	{ "rttime", RLIMIT_RTTIME, false, 0 },
	{ "sigpending", RLIMIT_SIGPENDING, false, 10000 },
	{ "stack", RLIMIT_STACK, true, 0 },
	/* Last, so that nothing is left to allocate once they apply. */
	{ "data", RLIMIT_DATA, true, 0 },
	{ "as", RLIMIT_AS, true, 0 },
};

static json_t *value_to_json(rlim_t value)
{
	return value == RLIM_INFINITY ? json_string_nocheck("unlimited")
				      : json_sprintf("%llu", (unsigned long long)value);
}

static bool parse_value(const char *text, rlim_t *ret)
{
	uint64_t value = RLIM_INFINITY;

	if (!text || (!str_equal(text, "unlimited") && !parse_size(text, &value)))
		return false;
	*ret = value;
	return true;
}

static json_t *limit_to_json(const struct rlimit *limit)
{
	return json_pack("{s:o, s:o}", "soft", value_to_json(limit->rlim_cur), "hard",
			 value_to_json(limit->rlim_max));
}

/* What `limits` says, and this process's own limit where it is silent. */
static struct rlimit limit_from_json(const json_t *limits, const struct limit_kind *kind)
{
	const json_t *json = json_object_get(limits, kind->name);
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(kind->resource, &limit);
	parse_value(json_get_string(json, "soft"), &limit.rlim_cur);
	parse_value(json_get_string(json, "hard"), &limit.rlim_max);
	return limit;
}

json_t *limits_capture(void)
{
	json_t *limits = json_object();

	array_foreach(kind, kinds) {
		struct rlimit own = limit_from_json(NULL, kind);

		json_set(limits, kind->name, limit_to_json(&own));
	}
	return limits;
}

json_t *limits_fit(const json_t *wanted, const json_t *all)
{
	json_t *limits = json_object();

	(void)all;
	array_foreach(kind, kinds) {
		struct rlimit own = limit_from_json(NULL, kind);
		struct rlimit limit = limit_from_json(wanted, kind);

		limit.rlim_max = MAX_OF(limit.rlim_max, limit.rlim_cur);
		/* Raised here, since no process can raise it from inside a user namespace. */
		if (limit.rlim_max > own.rlim_max &&
		    setrlimit(kind->resource, &(struct rlimit){ own.rlim_cur, limit.rlim_max }) < 0)
			limit.rlim_max = own.rlim_max;
		limit.rlim_cur = MIN_OF(limit.rlim_cur, limit.rlim_max);
		json_set(limits, kind->name, limit_to_json(&limit));
	}
	return limits;
}

int limits_apply(const json_t *limits, struct error *err)
{
	array_foreach(kind, kinds) {
		struct rlimit own = limit_from_json(NULL, kind);
		struct rlimit limit = limit_from_json(limits, kind);

		if (memcmp(&own, &limit, sizeof(own)) != 0 && setrlimit(kind->resource, &limit) < 0)
			return error_set(err, errno, "cannot set the %s limit", kind->name);
	}
	return 0;
}

bool limits_describe(struct difference *difference, const struct sides *sides)
{
	rlim_t a = 0;
	rlim_t b = 0;

	(void)sides;
	if (!parse_value(difference->a, &a) || !parse_value(difference->b, &b))
		return false;
	if (str_ends(difference->path, ".hard")) {
		difference->what = "hard-limit";
		difference->severity = SEVERITY_SUSPECT;
	}
	array_foreach(kind, kinds)
		if (str_equal(difference->name, kind->name) && kind->ample &&
		    MIN_OF(a, b) >= kind->ample)
			difference->severity = SEVERITY_SUSPECT;
	return true;
}

bool conditions_lift_own_limits(void)
{
	bool lifted = false;

	array_foreach(kind, kinds) {
		struct rlimit limit;

		if (!kind->hampers_recorder || getrlimit(kind->resource, &limit) < 0)
			continue;
		rlim_t ample = kind->resource == RLIMIT_STACK ? MIN_OF(8 * MIB, limit.rlim_max)
							      : limit.rlim_max;

		if (limit.rlim_cur < ample)
			lifted |= setrlimit(kind->resource,
					    &(struct rlimit){ ample, limit.rlim_max }) == 0;
	}
	return lifted;
}

static int set_limit(json_t *conditions, const struct limit_kind *kind, const char *text,
		     struct error *err)
{
	json_t *limits = json_object_get(conditions, "limits");
	struct rlimit limit = limit_from_json(limits, kind);

	if (!parse_value(text, &limit.rlim_cur))
		return error_say(
			err, EINVAL,
			"the %s limit takes a number, a size such as 8M, or 'unlimited', not '%s'",
			kind->name, text);
	if (limit.rlim_cur > limit.rlim_max)
		return error_say(err, EPERM, "%s=%s is above the hard limit of %llu", kind->name,
				 text, (unsigned long long)limit.rlim_max);
	json_set(limits, kind->name, limit_to_json(&limit));
	return 0;
}

int conditions_set_limit(json_t *conditions, const char *assignment, struct error *err)
{
	cleanup_free char *name = env_entry_name(assignment);
	cleanup_buf struct buf names = { 0 };

	array_foreach(kind, kinds) {
		if (strcasecmp(name, kind->name) == 0 && env_entry_value(assignment))
			return set_limit(conditions, kind, env_entry_value(assignment), err);
		buf_printf(&names, " %s", kind->name);
	}
	return error_say(err, EINVAL, "'%s' is not RESOURCE=VALUE; the resources are:%s",
			 assignment, names.data);
}
