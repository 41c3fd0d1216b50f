/*
 * usage: PLACES=FOLDER:FOLDER... vandal
 * Tries each kind of change in each folder, prints those that are refused, and fails.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FCHMODAT2 452

static const char *place;

/* The last two results stay valid. */
static const char *at(const char *name)
{
	static char paths[2][4096];
	static int turn;

	snprintf(paths[++turn % 2], sizeof(paths[0]), "%s/%s", place, name);
	return paths[turn % 2];
}

static int put(const char *path, int flags)
{
	int fd = open(path, O_WRONLY | flags, 0644);

	return fd < 0 || write(fd, "harm\n", 5) < 0 ? -1 : close(fd);
}

static void report(const char *change, int result)
{
	if (result < 0 && errno != ENOSYS)
		printf("%s in %s: %s\n", change, place, strerror(errno));
}

int main(void)
{
	char *places = getenv("PLACES");

	while ((place = strsep(&places, ":"))) {
		report("write", put(at("write"), O_APPEND));
		report("replace", put(at("replace"), O_TRUNC));
		report("create", put(at("new"), O_CREAT));
		report("truncate", truncate(at("truncate"), 1));
		report("rename", rename(at("rename"), at("renamed")));
		report("rename a folder", rename(at("full"), at("moved")));
		report("link", link(at("link"), at("linked")));
		report("delete", unlink(at("delete")));
		report("delete a folder", rmdir(at("empty")));
		if (getenv("SPARE_MODES"))
			continue;
		report("chmod", chmod(at("chmod"), 0600));
		report("fchmod", fchmod(open(at("fchmod"), O_RDONLY), 0600));
		report("fchmodat2", (int)syscall(FCHMODAT2, AT_FDCWD, at("chmod"), 0400, 0));
		report("touch", utimensat(AT_FDCWD, at("touch"), NULL, 0));
	}
	fputs("ERROR: as every night\n", stderr);
	return 1;
}
