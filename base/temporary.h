/*
 * Temporary folders that go even when the process does not unwind: when a signal ends it, such as
 * Ctrl-C or a closed pipe, or when memory runs out. Only the process that made one removes it.
 */
#pragma once

/* Creates PARENT/STEMXXXXXX and gives its resolved path, for tree_discard. Returns -errno. */
int temporary_create_folder(const char *parent, const char *stem, char **ret_path);
/* The folder is gone, or is to stay. Any other path is ignored. */
void temporary_forget(const char *path);
/* For a process that is about to end. It allocates nothing. */
void temporary_remove_all(void);
