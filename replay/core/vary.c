#include "replay/core/vary.h"

#include "base/text.h"

/* Arguments are varied together, since the positions of each count in the unchanged list. */
static void vary_argv(struct changes *changes, const struct record *a,
		      const struct differences *differences, const bool *stays)
{
	cleanup_strv struct strv argv = { 0 };

	for (size_t place = 0; place <= a->argv.count; place++) {
		bool is_kept = place < a->argv.count;

		for (size_t i = 0; i < differences->count; i++) {
			const struct difference *word = &differences->items[i];

			if (word->aspect != ASPECT_ARGV || stays[i])
				continue;
			if (word->setting && word->target == place)
				strv_push(&argv, word->setting);
			is_kept &= !word->a || word->position != place;
		}
		if (is_kept)
			strv_push(&argv, a->argv.items[place]);
	}
	if (!strv_equal(&argv, &a->argv))
		changes_set_argv(changes, &argv);
}

static void drop_rule(struct changes *changes, const struct record *a, const char *rule)
{
	if (!changes->replaces_inject)
		changes_set_inject(changes, &a->settings.inject);
	for (size_t i = changes->inject.count; i-- > 0;)
		if (str_equal(changes->inject.items[i], rule))
			strv_remove(&changes->inject, i);
}

static void vary_file(struct changes *changes, const struct difference *difference)
{
	struct file_change *file = changes_set_file(changes, difference->name, difference->setting);

	file->has_mode = difference->setting != NULL;
	file->mode = (int)difference->mode;
}

static void vary_one(struct changes *changes, const struct record *a,
		     const struct difference *difference)
{
	switch (difference->aspect) {
	case ASPECT_CONDITION:
		changes_set_condition(changes, difference->path, difference->setting);
		break;
	case ASPECT_ENV:
		changes_set_env(changes, difference->name, difference->setting);
		break;
	case ASPECT_STDIN:
		changes_set_stdin(changes, difference->setting);
		break;
	case ASPECT_INJECT:
		drop_rule(changes, a, difference->name);
		break;
	case ASPECT_FILE:
		vary_file(changes, difference);
		break;
	case ASPECT_ARGV:
	case ASPECT_PROGRAM:
	case ASPECT_PLACE:
		break;
	}
}

void changes_vary(struct changes *changes, const struct record *a,
		  const struct differences *differences, const bool *stays)
{
	vary_argv(changes, a, differences, stays);
	for (size_t i = 0; i < differences->count; i++)
		if (!stays[i])
			vary_one(changes, a, &differences->items[i]);
}
