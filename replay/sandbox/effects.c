#include "replay/sandbox/effects.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* One is enough to block a verdict, and the first few show the cause. */
#define MOST_EFFECTS 16

struct effect {
	enum severity severity;
	char name[PATH_MAX];
	char usual[64];
	char instead[PATH_MAX];
};

struct effects {
	size_t count;
	struct effect items[MOST_EFFECTS];
};

struct effects *effects_create(void)
{
	void *shared = mmap(NULL, sizeof(struct effects), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return shared == MAP_FAILED ? NULL : shared;
}

void effects_release(struct effects **effects)
{
	if (*effects)
		munmap(take_ptr(*effects), sizeof(struct effects));
}

static void add(struct effects *effects, enum severity severity, const char *name,
		const char *usual, const char *instead)
{
	for (size_t i = 0; i < effects->count; i++)
		if (str_equal(effects->items[i].name, name))
			return;
	if (effects->count == MOST_EFFECTS)
		return;
	struct effect *effect = &effects->items[effects->count++];

	effect->severity = severity;
	snprintf(effect->name, sizeof(effect->name), "%s", name);
	snprintf(effect->usual, sizeof(effect->usual), "%s", usual);
	snprintf(effect->instead, sizeof(effect->instead), "%s", instead);
}

void effects_note(struct effects *effects, const char *name, const char *usual, const char *format,
		  ...)
{
	va_list arguments;

	va_start(arguments, format);
	cleanup_free char *instead = xvasprintf(format, arguments);

	va_end(arguments);
	add(effects, SEVERITY_BLOCKING, name, usual, instead);
}

int effects_deny(struct effects *effects, const char *path, const char *why)
{
	cleanup_free char *existing = file_exists(path) ? xstrdup(path) : path_dirname(path);
	cleanup_free char *quoted = shell_quote(existing);

	effects_note(effects, path, "writable", "denied, as %s; --allow-write %s lets it through",
		     why, quoted);
	return -EROFS;
}

void effects_note_unwatched(struct effects *effects, enum severity severity, const char *result)
{
	add(effects, severity, "unwatched", "writes anywhere", result);
}

void effects_add_to_drift(const struct effects *effects, struct drift *drift)
{
	for (size_t i = 0; i < effects->count; i++) {
		const struct effect *effect = &effects->items[i];

		drift_add(drift, effect->severity, DRIFT_SANDBOX, effect->name, effect->usual,
			  effect->instead);
	}
}
