/*
 * Reads "name=value" lines and writes them out sorted. It passes its test, but three of its error
 * paths have a bug, each marked BUG. `refail inject` finds all three.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXT_LIMIT 4096

struct setting {
	const char *name;
	const char *value;
};

struct table {
	struct setting *settings;
	size_t count;
};

static char *read_text(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		return NULL;
	char *text = calloc(1, TEXT_LIMIT + 1);

	if (text && read(fd, text, TEXT_LIMIT) < 0) {
		close(fd);
		return NULL; /* BUG: `text` leaks */
	}
	close(fd);
	return text;
}

static struct table *table_new(void)
{
	struct table *table = malloc(sizeof(*table));

	table->settings = NULL; /* BUG: `table` may be NULL */
	table->count = 0;
	return table;
}

static int table_add(struct table *table, const char *name, const char *value)
{
	struct setting *grown = realloc(table->settings, (table->count + 1) * sizeof(*grown));

	if (!grown)
		return -1;
	grown[table->count++] = (struct setting){ name, value };
	table->settings = grown;
	return 0;
}

static void table_free(struct table *table)
{
	free(table->settings);
	free(table);
}

static int parse(char *text, struct table *table)
{
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
		char *equals = strchr(line, '=');

		if (!equals)
			continue;
		*equals = '\0';
		if (table_add(table, line, equals + 1) < 0)
			return -1;
	}
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct setting *)a)->name, ((const struct setting *)b)->name);
}

static int save(struct table *table, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
	int result = 0;

	if (fd < 0)
		return -1;
	if (table->count > 0)
		qsort(table->settings, table->count, sizeof(*table->settings), compare_names);
	for (size_t i = 0; i < table->count && result >= 0; i++)
		result = dprintf(fd, "%s=%s\n", table->settings[i].name, table->settings[i].value);
	if (fsync(fd) < 0) {
		free(table->settings); /* BUG: table_free frees it again */
		result = -1;
	}
	close(fd);
	return result;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: settings INPUT OUTPUT\n");
		return 2;
	}
	char *text = read_text(argv[1]);

	if (!text) {
		perror(argv[1]);
		return 1;
	}
	struct table *table = table_new();
	int failed = parse(text, table) < 0 || save(table, argv[2]) < 0;

	if (failed)
		perror(argv[2]);
	table_free(table);
	free(text);
	return failed;
}
