/* Who ran it and where. The facts about the machine have a table of their own. */
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/text.h"
#include "capture/conditions/rows.h"

json_t *ids_capture(void)
{
	return json_pack("{s:o, s:o}", "uid", json_sprintf("%u", geteuid()), "gid",
			 json_sprintf("%u", getegid()));
}

static bool is_new_root(const char *uid)
{
	return str_equal(uid, "0") && geteuid() != 0;
}

bool ids_need_root(const json_t *conditions)
{
	return is_new_root(conditions_get(conditions, "ids.uid")) &&
	       !conditions_get(conditions, FORCED_HERE);
}

json_t *ids_fit(const json_t *wanted, const json_t *all)
{
	return ids_need_root(all) ? fit_as_wanted(wanted, all) : ids_capture();
}

int ids_apply(const json_t *ids, struct error *err)
{
	if (!is_new_root(json_get_string(ids, "uid")))
		return 0;
	return machine_become_root(json_get_string(ids, "gid"), err);
}

bool ids_describe(struct difference *difference, const struct sides *sides)
{
	(void)sides;
	difference->restorable = str_equal(difference->name, "uid") &&
				 (is_new_root(difference->a) || is_new_root(difference->b));
	return true;
}

static bool child_can_become_root(void)
{
	int status = EXIT_FAILURE;
	pid_t child = fork();

	if (child == 0)
		_exit(machine_try_root(NULL) < 0);
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

void conditions_restore_machine(json_t *conditions, enum machine_access access)
{
	if (ids_need_root(conditions) && (access == MACHINE_SHARED || !child_can_become_root())) {
		json_set(conditions, "ids", ids_capture());
		json_set(conditions, "capabilities", capabilities_capture());
	}
	machine_restore(conditions, access);
}

void conditions_capture_machine(json_t *conditions, const struct machine_run *run)
{
	json_set(conditions, "host", machine_capture(run));
}

bool host_describe(struct difference *difference, const struct sides *sides)
{
	struct machine_difference found;

	if (!machine_compare(difference->path, sides->a, sides->b, &found))
		return false;
	difference->what = found.what;
	difference->restorable = found.restorable;
	str_replace(&difference->a, found.a);
	str_replace(&difference->b, found.b);
	return true;
}

bool forced_describe(struct difference *difference, const struct sides *sides)
{
	char **values[] = { &difference->a, &difference->b };

	(void)sides;
	array_foreach(value, values) {
		if (!**value)
			**value = xstrdup("not forced");
		else if (str_equal(difference->path, FORCED_CLOCK))
			str_replace(*value, format_utc(strtoll(**value, NULL, 10)));
	}
	return true;
}
