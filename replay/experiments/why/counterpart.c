#include "replay/experiments/why/counterpart.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/console/descriptors.h"
#include "capture/secret/find.h"
#include "capture/secret/secrets.h"
#include "capture/session/surroundings.h"

int counterpart_of_shell(const struct record *failing, const char *checkout,
			 struct counterpart *out, struct error *err)
{
	struct record *shell = &out->loaded.record;
	cleanup_secrets struct secrets secrets = { 0 };
	cleanup_strv struct strv env = { 0 };
	const struct strv none = { 0 };

	if (checkout && !file_is_directory(checkout))
		return error_say(err, ENOTDIR, "--checkout takes a folder, and %s is none",
				 checkout);
	out->ours = failing->workspace ?: "/";
	out->theirs = checkout ? path_resolve(checkout) : xstrdup(out->ours);
	shell->conditions = conditions_capture();
	shell->pid = getpid();
	descriptors_note(shell);
	surroundings_note(shell);

	strv_extend_array(&env, environ);
	secrets_find(&none, &env, &none, &failing->secrets, &secrets);
	secrets_hide_all(&secrets, &env, &shell->env);
	return 0;
}

int counterpart_of_record(const struct record *failing, const char *path, struct counterpart *out,
			  struct error *err)
{
	int r = loaded_record_open(path, &out->loaded, err);

	if (r < 0)
		return r;
	if (out->loaded.analysis.failed)
		return error_say(err, EINVAL, "--passing takes the record of a pass, but %s failed",
				 path);
	out->ours = failing->workspace ?: "/";
	out->theirs = xstrdup(out->loaded.record.workspace ?: out->ours);
	return 0;
}

void counterpart_release(struct counterpart *counterpart)
{
	loaded_record_release(&counterpart->loaded);
	free(take_ptr(counterpart->theirs));
}

/* Two checkouts of one project differ in every path. That alone is no difference. */
static void translate_words(const struct counterpart *counterpart, const struct strv *words,
			    struct strv *out)
{
	size_t length = strlen(counterpart->theirs);

	strv_foreach(word, words) {
		cleanup_buf struct buf translated = { 0 };

		for (const char *at = word; *at;) {
			/* As in "/src", "A=/src", "/bin:/src" and "-I/src", but not in "/usr/src".
			 */
			bool starts_path = at == word || strchr("=:,+ ", at[-1]) ||
					   (word[0] == '-' && at == strchr(word, '/'));

			if (length > 1 && starts_path && str_starts(at, counterpart->theirs) &&
			    strchr("/:,+ ", at[length])) {
				buf_add_str(&translated, counterpart->ours);
				at += length;
			} else {
				buf_add_char(&translated, *at++);
			}
		}
		strv_push(out, buf_str(&translated));
	}
}

void counterpart_translate(const struct counterpart *counterpart, struct record *ret)
{
	struct record bare = counterpart->loaded.record;

	bare.argv = bare.env = (struct strv){ 0 };
	bare.manifest = (struct manifest){ 0 };
	record_copy(ret, &bare);
	translate_words(counterpart, &counterpart->loaded.record.argv, &ret->argv);
	translate_words(counterpart, &counterpart->loaded.record.env, &ret->env);
}
