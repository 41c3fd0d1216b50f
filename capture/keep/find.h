/* For each rule of collect.c, a function that appends the absolute paths to which it applies. */
#pragma once

#include "capture/keep/collection.h"

/* What the user asked for: --input, and "keep" in refail.json. */
void find_inputs(const struct collection *collection, struct strv *paths);
void find_configured(const struct collection *collection, struct strv *paths);

/* The program, those that arguments name as in `env A=1 simv`, and those that libtool wraps. */
void find_programs(const struct collection *collection, struct strv *paths);
void find_arguments(const struct collection *collection, struct strv *paths);
void find_variables(const struct collection *collection, struct strv *paths);

/* What samples of the process tree showed: programs and libraries in a project, and elsewhere. */
void find_sampled_own_code(const struct collection *collection, struct strv *paths);
void find_sampled_tools(const struct collection *collection, struct strv *paths);
void find_sampled_data(const struct collection *collection, struct strv *paths);

void find_working_directory(const struct collection *collection, struct strv *paths);
/* The folders of the named files in a project, and the top of each project that is apart. */
void find_project_folders(const struct collection *collection, struct strv *paths);
/* The files beside a script that is in no project, which it may import by name. */
void find_script_modules(const struct collection *collection, struct strv *paths);

/* Such as TMPDIR, which a replay makes anew if it went with the job. */
void find_job_folders(const struct collection *collection, struct strv *paths);
/* Places outside any project that often decide a test: the home folder's dotfiles, and /tmp. */
void find_surroundings(const struct collection *collection, struct strv *paths);
