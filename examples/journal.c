/*
 * Writes a journal of 256 KiB to the file it is given (default journal.log). Nothing is wrong with
 * it, but under `ulimit -f 64` the kernel kills it with SIGXFSZ.
 */
#include <stdio.h>

#define ENTRIES 4096

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "journal.log";
	FILE *journal = fopen(path, "w");

	if (!journal) {
		perror(path);
		return 1;
	}
	fprintf(stderr, "journal: writing %d entries\n", ENTRIES);
	for (int entry = 0; entry < ENTRIES; entry++)
		fprintf(journal, "entry %057d\n", entry);
	if (fclose(journal) != 0) {
		perror(path);
		return 1;
	}
	fprintf(stderr, "journal: done\n");
	return 0;
}
