#include "base/text.h"
#include "packaging/generate/generate.h"

/* By the name that the help gives the value. */
static const struct offer_row {
	const char *argument;
	enum offer offer;
} offers[] = {
	{ "FILE", OFFER_FILES },   { "PATH", OFFER_FILES },	  { "RUN", OFFER_FILES },
	{ "DIR", OFFER_FOLDERS },  { "OUT", OFFER_FOLDERS },	  { "ROOT", OFFER_FOLDERS },
	{ "CMD", OFFER_PROGRAMS }, { "COMMAND", OFFER_PROGRAMS }, { "LAUNCHER", OFFER_PROGRAMS },
};

char *offer_words(const char *usage)
{
	cleanup_free char *first = xstrndup(usage, strcspn(usage, " "));

	if (!strchr(first, '|') || strpbrk(first, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		return NULL;
	return str_substitute(first, "|", " ");
}

enum offer offer_for_option(const struct option_spec *option)
{
	cleanup_free char *words = offer_words(option->argument);

	array_foreach(row, offers)
		if (str_equal(row->argument, option->argument))
			return row->offer;
	return words ? OFFER_WORDS : OFFER_NOTHING;
}
