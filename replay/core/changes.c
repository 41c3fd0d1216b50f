#include "replay/core/changes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/secret/secrets.h"
#include "replay/core/today.h"
#include "replay/sandbox/pins.h"

/* Lists of [key, value] rather than objects, whose keys would have to be UTF-8. */
static void add_pair(json_t *changes, const char *list, const char *key, const char *value)
{
	if (!json_object_get(changes, list))
		json_set(changes, list, json_array());
	json_append(json_object_get(changes, list),
		    json_pack("[o, o]", json_bytes(key), json_bytes(value)));
}

void changes_set_env(json_t *changes, const char *name, const char *value)
{
	add_pair(changes, "env", name, value);
}

void changes_set_argv(json_t *changes, const struct strv *argv)
{
	json_set(changes, "argv", json_from_strv(argv));
}

void changes_set_condition(json_t *changes, const char *path, const char *value)
{
	add_pair(changes, "conditions", path, value);
}

void changes_set_file(json_t *changes, const char *path, const char *source)
{
	add_pair(changes, "files", path, source);
}

void changes_set_mode(json_t *changes, const char *path, mode_t mode)
{
	cleanup_free char *octal = xasprintf("%o", mode);

	add_pair(changes, "modes", path, octal);
}

void changes_set_stdin(json_t *changes, const char *source)
{
	json_set(changes, "stdin", json_bytes(source));
}

void changes_set_inject(json_t *changes, const struct strv *specs)
{
	json_set(changes, "inject", json_from_strv(specs));
}

void changes_pin(json_t *changes, const char *pin, const char *value)
{
	add_pair(changes, "pins", pin, value);
}

void changes_use_current(json_t *changes)
{
	json_set(changes, "current", json_true());
}

void changes_map(json_t *changes, const char *old, const char *replacement)
{
	add_pair(changes, "maps", old, replacement);
}

void changes_run_under(json_t *changes, const struct strv *prefix)
{
	json_set(changes, "under", json_from_strv(prefix));
}

void changes_set_trace(json_t *changes)
{
	json_set(changes, "trace", json_true());
}

void changes_set_timeout(json_t *changes, double seconds)
{
	json_set(changes, "timeout", json_real(seconds));
}

void changes_accept_drift(json_t *changes, const char *word)
{
	if (!json_object_get(changes, "accept"))
		json_set(changes, "accept", json_array());
	json_append(json_object_get(changes, "accept"), json_bytes(word));
}

void changes_set_strict(json_t *changes)
{
	json_set(changes, "strict", json_true());
}

void changes_set_loose(json_t *changes)
{
	json_set(changes, "loose", json_true());
}

void changes_trust_unkept(json_t *changes)
{
	json_set(changes, "trusted", json_true());
}

void changes_refuse_namespace(json_t *changes)
{
	json_set(changes, "plain", json_true());
}

static int apply_env(struct record *record, const char *name, const char *value, struct error *err)
{
	if (!*name || strchr(name, '='))
		return error_say(err, EINVAL, "'%s' is not the name of a variable", name);
	if (value) {
		env_set(&record->env, name, value);
		secrets_named_in(value, &record->secrets);
	} else {
		env_unset(&record->env, name);
	}
	return 0;
}

static int apply_condition(struct record *record, const char *path, const char *value,
			   struct error *err)
{
	(void)err;
	conditions_set(record->conditions, path, value);
	return 0;
}

static int apply_file(struct record *record, const char *path, const char *source,
		      struct error *err)
{
	struct stat status = { 0 };
	struct digest digest = { 0 };
	bool is_new;

	if (!path_is_clean(path))
		return error_say(err, EINVAL, "%s is not a plain absolute path", path);
	if (source && stat(source, &status) < 0)
		return error_set(err, errno, "cannot read %s", source);
	int r = source ? digest_of_file(source, &digest, err) : 0;

	if (r < 0)
		return r;
	struct entry *entry = manifest_add(&record->manifest, path, &is_new);

	/* A file that stands in for a kept one takes over its mode and date. */
	if (source &&
	    (is_new || entry->type != ENTRY_FILE || !entry_existed(entry) || !entry->mode))
		entry_set_status(entry, &status);
	entry->role = source ? ROLE_INPUT : ROLE_ABSENT;
	entry->size = (uint64_t)status.st_size;
	entry->digest = digest;
	entry->needed = true;
	str_replace(&entry->source, xstrdup_or_null(source));
	str_replace(&entry->reason, NULL);
	return 0;
}

static int apply_mode(struct record *record, const char *path, const char *octal, struct error *err)
{
	struct entry *entry = manifest_find(&record->manifest, path);

	if (!entry || !octal)
		return error_say(err, ENOENT, "cannot change the mode of %s", path);
	entry->mode = (mode_t)strtoul(octal, NULL, 8) & 0777;
	return 0;
}

static int apply_pin(struct record *record, const char *pin, const char *value, struct error *err)
{
	(void)err;
	str_replace(str_equal(pin, PIN_PID) ? &record->pins.pid : &record->pins.hostname,
		    xstrdup_or_null(value));
	return 0;
}

static int apply_map(struct record *record, const char *old, const char *replacement,
		     struct error *err)
{
	if (!replacement || !file_exists(replacement))
		return error_say(err, ENOENT, "cannot map %s to %s, which does not exist", old,
				 replacement ? replacement : "nothing");
	if (!file_is_directory(replacement))
		return apply_file(record, old, replacement, err);

	bool is_used = path_under(old, record->workspace) || path_under(record->workspace, old);

	vec_foreach(entry, &record->manifest)
		is_used = is_used || path_under(entry->path, old);
	if (!is_used || !path_is_clean(old))
		return error_say(err, EINVAL, "the run used nothing under %s; its workspace was %s",
				 old, record->workspace);
	vec_push(&record->maps, (struct path_map){ xstrdup(old), xstrdup(replacement) });
	today_replace_kept(record, old);
	return 0;
}

static int apply_pairs(const json_t *changes, struct record *record, struct error *err)
{
	static const struct {
		const char *list;
		int (*apply)(struct record *, const char *, const char *, struct error *);
	} kinds[] = { { "env", apply_env },    { "conditions", apply_condition },
		      { "maps", apply_map },   { "files", apply_file },
		      { "modes", apply_mode }, { "pins", apply_pin } };
	int r = 0;

	array_foreach(kind, kinds) {
		const json_t *pairs = json_object_get(changes, kind->list);

		for (size_t i = 0; r == 0 && i < json_array_size(pairs); i++) {
			cleanup_free char *key =
				json_to_bytes(json_array_get(json_array_get(pairs, i), 0));
			cleanup_free char *value =
				json_to_bytes(json_array_get(json_array_get(pairs, i), 1));

			r = key ? kind->apply(record, key, value, err)
				: error_say(err, EINVAL, "the list of changes is damaged");
		}
	}
	return r;
}

static void replace_list(const json_t *changes, const char *key, struct strv *list)
{
	if (!json_object_get(changes, key))
		return;
	strv_release(list);
	json_to_strv(json_object_get(changes, key), list);
}

bool changes_alter_run(const json_t *changes)
{
	static const char *const neutral[] = { "plain", "trace", "timeout", "strict", "accept" };
	size_t count = json_object_size(changes);

	array_foreach(key, neutral)
		count -= json_object_get(changes, *key) != NULL;
	return count > 0;
}

int changes_apply(const json_t *changes, struct record *record, struct error *err)
{
	cleanup_free char *command = xstrdup(record->argv.items[0]);
	cleanup_free char *search_path = xstrdup_or_null(env_get(&record->env, "PATH"));
	const char *stdin_kind = conditions_get(record->conditions, "streams.stdin");

	replace_list(changes, "argv", &record->argv);
	replace_list(changes, "inject", &record->settings.inject);
	if (record->argv.count == 0)
		return error_say(err, EINVAL, "the changed command is empty");
	record->settings.trace = json_get_bool(changes, "trace");
	if (json_object_get(changes, "stdin")) {
		free(record->input.path);
		record->input = (struct stdin_note){ .is_present = true, .is_complete = true };
		if (!str_equal(stdin_kind, "pipe"))
			conditions_set(record->conditions, "streams.stdin", "file");
	}
	if (json_get_bool(changes, "current"))
		today_replace_kept(record, "/");
	int r = apply_pairs(changes, record, err);

	/* Without a path, the replay looks the command up again. */
	if (!str_equal(command, record->argv.items[0]) ||
	    !str_equal(search_path, env_get(&record->env, "PATH")))
		str_replace(&record->program.path, NULL);
	return r;
}
