/* The keys of refail.json that say which files a record keeps, and which a replay may write. */
#include "analyze/logs/rules/rules.h"
#include "base/path.h"
#include "base/text.h"

/* The record may be read from anywhere, so a path is stored as it reads from the file's folder. */
static void add_from(const char *folder, const char *glob, struct strv *globs)
{
	cleanup_free char *joined = path_join(folder, glob);
	cleanup_free char *absolute = path_normalize(joined);

	strv_push_unique(globs, absolute);
}

void config_add_keeping(struct record *record)
{
	cleanup_free char *config = config_find(record);
	cleanup_rules struct rules rules = { 0 };

	/* Judging the run has reported a bad file already. What precedes the fault still counts. */
	if (!config)
		return;
	config_load(&rules, config, NULL);
	cleanup_free char *folder = path_dirname(config);

	strv_foreach(glob, &rules.keeps)
		add_from(folder, glob, &record->settings.keeps);
	strv_foreach(glob, &rules.excludes) {
		cleanup_free char *normal = path_normalize(glob);

		if (strchr(normal, '/'))
			add_from(folder, glob, &record->settings.excludes);
		else
			strv_push_unique(&record->settings.excludes, glob);
	}
}

void config_list_writable(const struct record *record, struct strv *paths)
{
	cleanup_free char *config = config_find(record);
	cleanup_rules struct rules rules = { 0 };

	if (!config || config_load(&rules, config, NULL) < 0)
		return;
	cleanup_free char *folder = path_dirname(config);
	cleanup_free char *copy = record_path(record, CONFIG_NAME);
	const char *home = env_get(&record->env, "HOME");

	strv_foreach(path, &rules.writable) {
		if (str_starts(path, "~/") && home && home[0] == '/')
			add_from(home, path + 2, paths);
		/* The record's copy stands in for a file whose folder has gone. */
		else if (path[0] == '/' || (*path && !str_equal(config, copy)))
			add_from(folder, path, paths);
	}
}
