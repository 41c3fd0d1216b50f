#include "capture/secret/find.h"

#include <fcntl.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/secret/carriers.h"
#include "capture/secret/names.h"

/* A larger secret file is still left out, but what it holds is not sought in the console. */
#define LARGEST_READ (64 * KIB)
#define MOST_FILES_IN_FOLDER 64

static bool is_placeholder(const char *value)
{
	return str_starts(value, "<secret:") && strchr(value, '>') == value + strlen(value) - 1;
}

/* Finds a secret within a longer text, and says what to call that part. */
static const char *find_part(const char *text, struct span *ret)
{
	const char *kind = secret_find_any(text, strlen(text), TEXT_OF_COMMAND, ret);

	return !kind || str_equal(kind, CARRIED_KIND) ? kind : "token";
}

static void find_in_variable(struct secrets *secrets, const char *name, const char *value)
{
	struct span span;
	struct span next;
	const char *part = find_part(value, &span);

	if (!part)
		return;
	/* What gives a second secret away may stand before the first, so that is only blanked. */
	cleanup_free char *rest = xstrdup(value);

	memset(rest + span.start, '*', span.length);
	if (!strstr(value, "<secret:") &&
	    (span.length == strlen(value) || find_part(rest, &next))) {
		secrets_add(secrets, name, value, strlen(value));
		return;
	}
	cleanup_free char *part_name = xasprintf("%s.%s", name, part);

	secrets_add(secrets, part_name, value + span.start, span.length);
}

static bool has_name(const struct secrets *secrets, const char *name)
{
	vec_foreach(secret, secrets)
		if (str_equal(secret->name, name))
			return true;
	return false;
}

/* `command` may have placeholders already, whose numbers are taken. */
static void add_argument(struct secrets *secrets, const char *command, const char *value,
			 size_t length)
{
	for (size_t number = 1;; number++) {
		cleanup_free char *name = xasprintf("REFAIL_SECRET_%zu", number);
		cleanup_free char *placeholder = xasprintf("<secret:%s>", name);

		if (!has_name(secrets, name) && !strstr(command, placeholder)) {
			secrets_add(secrets, name, value, length);
			return;
		}
	}
}

static void add_new_argument(struct secrets *secrets, const char *command, const char *value,
			     size_t length)
{
	if (length >= SHORTEST_SOUGHT_SECRET && !memmem(value, length, "<secret:", 8) &&
	    !secrets_find_in(secrets, value, length))
		add_argument(secrets, command, value, length);
}

/* In `sh -c 'PASSWORD=x ./test'`, the value ends at the blank. */
static bool is_shell_script(const char *before, const char *word)
{
	return str_starts(before, "-") && str_ends(before, "c") && !str_starts(word, "-") &&
	       strchr(word, ' ');
}

/* The value of NAME=value, or of "--name value", at argv[i]; or NULL. */
static const char *argument_value(const struct strv *argv, size_t i, char **ret_name)
{
	const char *word = argv->items[i];
	const char *value = env_entry_value(word);
	const char *next = argv->items[i + 1];

	*ret_name = env_entry_name(word);
	if (is_shell_script(argv->items[i - 1], word) || strpbrk(*ret_name, " \t\n"))
		return NULL;
	return !value && str_starts(word, "--") && next && next[0] != '-' ? next : value;
}

static void find_in_arguments(struct secrets *secrets, const struct strv *argv,
			      const struct strv *plain)
{
	cleanup_free char *command = strv_join(argv, ARGUMENT_SEPARATOR);
	cleanup_free char *unsearched = xstrdup(command);
	size_t end = argv->count > 0 ? strlen(argv->items[0]) : 0;
	struct span span;

	for (size_t i = 1; i < argv->count; i++) {
		cleanup_free char *name = NULL;
		const char *value = argument_value(argv, i, &name);
		size_t start = end + 1;

		end = start + strlen(argv->items[i]);
		if (strv_contains(plain, name + strspn(name, "-+"))) {
			memset(unsearched + start, '*', end - start);
			continue;
		}
		if (value && secret_by_name(name, value))
			add_new_argument(secrets, command, value, strlen(value));
		/* The words before give the context, as "curl" and "-u" do. */
		for (size_t from = start - MIN_OF(start, KIB);
		     secret_find_any(unsearched + from, end - from, TEXT_OF_COMMAND, &span);
		     memset(unsearched + from + span.start, '*', span.length))
			add_new_argument(secrets, command, command + from + span.start,
					 span.length);
	}
}

/* What a placeholder could not give back, such as a password inside a URL, is a secret itself. */
static void find_altered(struct secrets *secrets, const struct strv *argv, const struct strv *env)
{
	cleanup_free char *command = strv_join(argv, ARGUMENT_SEPARATOR);
	struct span span;

	strv_foreach(entry, env) {
		cleanup_free char *name = env_entry_name(entry);
		const char *value = env_entry_value(entry);

		if (value && !strstr(value, "<secret:") &&
		    secrets_find_altered(secrets, value, &span))
			secrets_add(secrets, name, value, strlen(value));
	}
	for (const char *at = command; secrets_find_altered(secrets, at, &span);
	     at += span.start + span.length)
		add_argument(secrets, command, at + span.start, span.length);
}

/* A helper that fetches a secret, as PASSWORD_FILE may name, is code that the run needs. */
static bool is_program(const struct buf *contents, const struct stat *status)
{
	return (status->st_mode & S_IXUSR) &&
	       (str_starts(buf_str(contents), "#!") || str_starts(buf_str(contents), "\177ELF"));
}

static void add_file(struct secrets *secrets, const char *name, const char *path)
{
	cleanup_buf struct buf contents = { 0 };
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return;
	cleanup_fd int fd = file_open_regular(path, NULL);
	bool is_whole = fd >= 0 && fd_read_all(fd, LARGEST_READ, &contents) == 0;

	if (is_program(&contents, &status))
		return;
	vec_push(&secrets->files, { xstrdup(name), status.st_dev, status.st_ino });
	bool is_text = is_whole && strlen(buf_str(&contents)) == contents.length;

	secrets_add(secrets, name, buf_str(&contents), is_text ? contents.length : 0);
}

static void add_file_or_folder(struct secrets *secrets, const char *name, const char *path,
			       const char *cwd)
{
	cleanup_strv struct strv names = { 0 };

	if (!file_is_directory(path)) {
		add_file(secrets, name, path);
		return;
	}
	cleanup_free char *folder = path_resolve(path);
	cleanup_free char *workplace = path_resolve(cwd);

	if (!path_under(workplace, folder))
		dir_list(folder, MOST_FILES_IN_FOLDER, &names, NULL);
	strv_foreach(child, &names) {
		cleanup_free char *child_path = path_join(folder, child);

		add_file(secrets, name, child_path);
	}
}

/* Which names count, and where their paths lead. */
struct file_search {
	const struct strv *only; /* as in a record's secrets, or NULL */
	const struct strv *plain;
	const struct strv *withheld;
	const char *cwd;
	const struct record *record; /* its kept copies count too; or NULL */
	struct secrets *out;
};

static void add_kept_copies(const struct file_search *search, const char *name, const char *path)
{
	cleanup_free char *resolved = path_resolve(path);

	vec_foreach(entry, &search->record->manifest) {
		const char *rest = path_under(entry->path, resolved);

		if (!rest || strchr(rest, '/') || !entry_is_kept_file(entry) ||
		    path_under(search->cwd, resolved))
			continue;
		cleanup_free char *copy = record_kept_path(search->record, entry);

		add_file(search->out, name, copy);
	}
}

static void consider_file(const struct file_search *search, const char *name, const char *value)
{
	cleanup_strv struct strv paths = { 0 };

	name += strspn(name, "-+");
	if (!value || !*value || strv_contains(search->plain, name))
		return;
	if (!search->only && !secret_file_by_name(name) && !strv_contains(search->withheld, name))
		return;
	cleanup_free char *secret_name = xasprintf("%s" SECRET_FILE_SUFFIX, name);

	if (search->only && !strv_contains(search->only, secret_name))
		return;
	strv_split(&paths, value, ":");
	strv_foreach(relative, &paths) {
		cleanup_free char *path = path_join(search->cwd, relative);

		/* A folder that --secret names may be any, such as HOME. */
		if (secret_file_by_name(name))
			add_file_or_folder(search->out, secret_name, path, search->cwd);
		else
			add_file(search->out, secret_name, path);
		if (search->record)
			add_kept_copies(search, secret_name, path);
	}
}

static void find_files_in_words(const struct file_search *search, const struct strv *words)
{
	for (size_t i = 1; i < words->count; i++) {
		cleanup_free char *name = NULL;
		const char *value = argument_value(words, i, &name);

		consider_file(search, name, value);
	}
}

static void find_files(const struct file_search *search, const struct strv *argv,
		       const struct strv *env)
{
	strv_foreach(entry, env) {
		cleanup_free char *name = env_entry_name(entry);

		consider_file(search, name, env_entry_value(entry));
	}
	find_files_in_words(search, argv);
	for (size_t i = 1; i < argv->count; i++) {
		cleanup_strv struct strv words = { 0 };

		strv_push(&words, "sh");
		if (is_shell_script(argv->items[i - 1], argv->items[i]))
			strv_split(&words, argv->items[i], " \t\n;&|\"'");
		find_files_in_words(search, &words);
	}
}

static void find_values(const struct strv *argv, const struct strv *env, const struct strv *plain,
			const struct strv *withheld, struct secrets *out)
{
	strv_foreach(entry, env) {
		cleanup_free char *name = env_entry_name(entry);
		const char *value = env_entry_value(entry);

		if (!value || !*value || strv_contains(plain, name) || is_placeholder(value))
			continue;
		if (strv_contains(withheld, name) ||
		    (secret_by_name(name, value) && !strstr(value, "<secret:")))
			secrets_add(out, name, value, strlen(value));
		else
			find_in_variable(out, name, value);
	}
	find_in_arguments(out, argv, plain);
}

void secrets_find(const struct strv *argv, const struct strv *env, const struct strv *plain,
		  const struct strv *withheld, struct secrets *out)
{
	find_values(argv, env, plain, withheld, out);
	find_files(
		&(struct file_search){
			.plain = plain, .withheld = withheld, .cwd = ".", .out = out },
		argv, env);
	if (out->count > 0)
		find_altered(out, argv, env);
}

/* Such a value was a path when it was recorded, whether or not the file is still there. */
static bool was_path(const struct record *record, const struct secret *secret)
{
	cleanup_free char *file_name = xasprintf("%s" SECRET_FILE_SUFFIX, secret->name);
	cleanup_free char *joined = path_join(record->cwd ?: "/", secret->value);
	cleanup_free char *path = path_normalize(joined);
	const struct entry *entry = manifest_find(&record->manifest, path);

	return strchr(secret->value, '/') &&
	       (strv_contains(&record->secrets, file_name) || (entry && entry_existed(entry)));
}

void secrets_find_in_record(const struct record *record, const struct strv *withheld,
			    struct secrets *out)
{
	cleanup_secrets struct secrets found = { 0 };
	const struct strv none = { 0 };

	find_values(&record->argv, &record->env, &none, withheld, &found);
	vec_foreach(secret, &found)
		if (strv_contains(withheld, secret->name) || !was_path(record, secret))
			secrets_add(out, secret->name, secret->untrimmed,
				    strlen(secret->untrimmed));
	if (out->count > 0)
		find_altered(out, &record->argv, &record->env);
}

void secrets_find_files_of(const struct record *record, const struct strv *withheld,
			   struct secrets *out)
{
	const struct strv none = { 0 };

	find_files(&(struct file_search){ NULL, &none, withheld, record->cwd ?: ".", record, out },
		   &record->argv, &record->env);
}

static void recover_files(const struct record *record, struct secrets *out)
{
	cleanup_strv struct strv env = { 0 };
	const struct strv none = { 0 };

	secrets_reveal_all(out, &record->env, &env);
	find_files(&(struct file_search){ &record->secrets, &none, &none, record->cwd ?: ".", NULL,
					  out },
		   &record->argv, &env);
}

void secrets_recover(const struct record *record, struct secrets *out, struct strv *missing)
{
	bool has_files = false;

	strv_foreach(name, &record->secrets) {
		cleanup_free char *variable = xstrndup(name, strcspn(name, "."));
		const char *whole = getenv(name);
		const char *around = getenv(variable);
		struct span span;

		if (str_ends(name, SECRET_FILE_SUFFIX))
			has_files = true;
		else if (whole && *whole)
			secrets_add(out, name, whole, strlen(whole));
		else if (around && find_part(around, &span))
			secrets_add(out, name, around + span.start, span.length);
		else if (missing)
			strv_push(missing, name);
	}
	if (has_files)
		recover_files(record, out);
}
