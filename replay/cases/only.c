#include "replay/cases/only.h"

#include "base/dir.h"
#include "base/text.h"
#include "replay/cases/selector.h"

#define NAMES_WIDTH 200

void cases_list_failed(const struct analysis *analysis, struct strv *names)
{
	vec_foreach(failure, &analysis->failures)
		if ((*failure)->test)
			strv_push_unique(names, (*failure)->test);
}

static bool log_names_case(const struct analysis *analysis, const char *name)
{
	vec_foreach(finding, &analysis->findings)
		if (str_equal(finding->test, name))
			return true;
	vec_foreach(test, &analysis->cases)
		if (str_equal(test->name, name))
			return true;
	return false;
}

static int refuse_name(const struct loaded_record *loaded, const char *test, struct error *err)
{
	cleanup_strv struct strv failed = { 0 };

	cases_list_failed(&loaded->analysis, &failed);
	cleanup_free char *names = strv_join(&failed, ", ");
	cleanup_free char *clipped = text_clipped(names, NAMES_WIDTH);

	return error_say(err, ENOENT, "%s has no test case '%s'%s%s", loaded->path, test,
			 failed.count ? "; these failed: " : "", clipped);
}

int case_follow(struct loaded_record *loaded, const char *test, struct error *err)
{
	return log_names_case(&loaded->analysis, test) ? loaded_record_follow(loaded, test, err)
						       : refuse_name(loaded, test, err);
}

/* As the log names it. A user may give a case as its harness lists it, such as pytest's node id. */
static char *find_listed(const struct case_selector *selector, const char *test)
{
	if (strv_contains(&selector->names, test))
		return xstrdup(test);
	return selector->harness.name_of && strv_contains(&selector->listed, test)
		       ? selector->harness.name_of(test)
		       : NULL;
}

/* Under the hosting that `requested` asks for, and with none of its changes to the run. */
static bool passes_by_itself(const struct loaded_record *loaded,
			     const struct case_selector *selector, const struct strv *names,
			     const struct changes *requested)
{
	cleanup_changes struct changes changes = { .no_namespace = requested->no_namespace };
	cleanup_replay struct replay replay = { 0 };
	cleanup_tree char *out = NULL;

	case_selector_apply(selector, &loaded->record, names, &changes);
	return replay_aside(loaded, &changes, &out, &replay) && !replay.analysis.failed;
}

int case_isolate(struct loaded_record *loaded, const char *test, struct changes *changes,
		 struct error *err)
{
	cleanup_case_selector struct case_selector selector = { 0 };
	cleanup_strv struct strv names = { 0 };
	bool is_logged = log_names_case(&loaded->analysis, test);
	int r;

	if (!case_selector_find(loaded, &selector))
		return (r = case_follow(loaded, test, err)) < 0 ? r : CASE_WITHOUT_FILTER;
	if (!is_logged || selector.harness.deselect)
		case_selector_list(&selector, loaded, changes);
	char *name = is_logged ? xstrdup(test) : find_listed(&selector, test);

	if (!name)
		return refuse_name(loaded, test, err);
	strv_push_owned(&names, name);
	if ((r = loaded_record_follow(loaded, name, err)) < 0)
		return r;
	if (loaded->analysis.failed && changes_alter_files(changes) &&
	    passes_by_itself(loaded, &selector, &names, changes))
		return CASE_NEEDS_OTHERS;
	case_selector_apply(&selector, &loaded->record, &names, changes);
	return CASE_ALONE;
}
