#include "capture/pack/random_values.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/secret/names.h"

#define WORD_SEPARATORS " \t\n:;,=\"'?&@"
#define SMALLEST_REMEMBERED (64 * KIB)

/* A variable with a random-looking value. */
struct candidate {
	const char *entry;
	char *name;
	struct secrets value; /* as a secret, so that its parts and spellings are found too */
	char *use;
};

struct candidates {
	VEC_OF(struct candidate);
};

static bool is_path(const struct record *record, const char *word)
{
	cleanup_free char *joined = path_join(record->cwd ?: "/", word);
	cleanup_free char *path = path_normalize(joined);
	cleanup_free char *top = xstrndup(path, 1 + strcspn(path + 1, "/"));
	const struct entry *entry = manifest_find(&record->manifest, path);

	if (entry && entry->role != ROLE_ABSENT)
		return true;
	return word[0] == '/' && word[1] != '/' &&
	       (file_exists(top) || (record->cwd && path_under(record->cwd, top)));
}

/* `label` is the variable's name, or the word before. */
static bool is_seed_or_commit(const struct record *record, const char *label, const char *word)
{
	static const char *const commit_words[] = { "COMMIT",	     "SHA",	 "SHA1", "SHA256",
						    "REV",	     "REVISION", "REF",	 "HEAD",
						    "SOURCEVERSION", NULL };
	bool is_hex = !word[strspn(word, "0123456789abcdef")];

	return strcasestr(label, "seed") || (is_hex && name_has_word(label, commit_words)) ||
	       (record->commit && str_starts(record->commit, word));
}

static bool has_random_word(const struct record *record, const char *label, const char *text)
{
	cleanup_strv struct strv words = { 0 };
	const char *before = "";

	strv_split(&words, text, WORD_SEPARATORS);
	strv_foreach(word, &words) {
		if (value_looks_random(word, strlen(word)) && !str_equal(before, "<secret") &&
		    !is_path(record, word) && !is_seed_or_commit(record, label, word) &&
		    !is_seed_or_commit(record, before, word))
			return true;
		before = word;
	}
	return false;
}

/* A run can ask for a variable only by its name. And where the value stands, it must stay whole. */
static void look_in(struct candidate *candidate, const char *bytes, size_t length,
		    const char *place)
{
	if (candidate->use)
		return;
	if (text_holds_identifier(bytes, length, candidate->name))
		candidate->use = xasprintf("named in %s", place);
	else if (secrets_find_in(&candidate->value, bytes, length))
		candidate->use = xasprintf("also in %s", place);
}

static void look_in_file(struct candidates *candidates, const char *path, const char *place,
			 const struct digest *digest, struct map *searched)
{
	cleanup_fd int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || status.st_size == 0)
		return;
	size_t size = (size_t)status.st_size;
	char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		alloc_fail();
	vec_foreach(candidate, candidates) {
		cleanup_free char *key =
			digest && size >= SMALLEST_REMEMBERED
				? xasprintf("%s %" PRIx64, digest->hex,
					    hash_bytes(candidate->entry, strlen(candidate->entry)))
				: NULL;

		if (key && map_find(searched, key))
			continue;
		look_in(candidate, bytes, size, place);
		if (key && !candidate->use)
			map_add(searched, key, NULL);
	}
	munmap(bytes, size);
}

static void look_in_files(struct candidates *candidates, const struct record *record,
			  struct map *searched)
{
	cleanup_free char *input = record_path(record, RECORD_STDIN);

	look_in_file(candidates, input, "its standard input", NULL, searched);
	vec_foreach(entry, &record->manifest) {
		cleanup_free char *path = record_kept_path(record, entry);

		vec_foreach(candidate, candidates)
			if (!candidate->use &&
			    secrets_find_in(&candidate->value, entry->path, strlen(entry->path)))
				candidate->use = xasprintf("part of the path %s", entry->path);
		if (entry_is_kept_file(entry))
			look_in_file(candidates, path, entry->path, &entry->digest, searched);
	}
}

static bool is_withheld(const struct candidates *candidates, const char *entry)
{
	vec_foreach(candidate, candidates)
		if (candidate->entry == entry)
			return !candidate->use;
	return false;
}

/* Returns whether it found a new use, since that variable may then be the use of another. */
static bool look_in_variables(struct candidates *candidates, const struct strv *env)
{
	bool has_found = false;

	strv_foreach(entry, env) {
		cleanup_free char *name = env_entry_name(entry);
		const char *value = env_entry_value(entry);

		if (!value || is_withheld(candidates, entry))
			continue;
		vec_foreach(candidate, candidates) {
			if (candidate->use)
				continue;
			look_in(candidate, value, strlen(value), name);
			has_found |= candidate->use != NULL;
		}
	}
	return has_found;
}

static void find_candidates(const struct record *record, struct candidates *candidates)
{
	cleanup_free char *command = strv_join(&record->argv, " ");

	strv_foreach(entry, &record->env) {
		cleanup_free char *name = env_entry_name(entry);
		const char *value = env_entry_value(entry);

		if (!value || !*name || !has_random_word(record, name, value))
			continue;
		struct candidate *candidate =
			vec_push(candidates, { .entry = entry, .name = take_ptr(name) });

		secrets_add(&candidate->value, candidate->name, value, strlen(value));
		look_in(candidate, command, strlen(command), "its command");
	}
}

void random_values_find(const struct record *gathered, struct map *searched,
			struct random_values *out, struct secrets *unused)
{
	const struct strv *argv = &gathered->argv;
	struct candidates candidates = { 0 };

	for (size_t i = 1; i < argv->count; i++)
		if (has_random_word(gathered,
				    argv->items[i - 1][0] == '-' && !strchr(argv->items[i - 1], '=')
					    ? argv->items[i - 1]
					    : "",
				    argv->items[i]))
			vec_push(out,
				 { xasprintf("argument %zu", i), xstrdup("part of its command") });
	find_candidates(gathered, &candidates);
	if (candidates.count > 0)
		look_in_files(&candidates, gathered, searched);
	while (look_in_variables(&candidates, &gathered->env))
		continue;
	vec_foreach(candidate, &candidates) {
		const char *value = env_entry_value(candidate->entry);

		if (!candidate->use)
			secrets_add(unused, candidate->name, value, strlen(value));
		vec_push(out, { candidate->name, candidate->use });
		secrets_release(&candidate->value);
	}
	vec_release(&candidates);
}

void random_values_release(struct random_values *values)
{
	vec_foreach(value, values) {
		free(value->name);
		free(value->use);
	}
	vec_release(values);
}
