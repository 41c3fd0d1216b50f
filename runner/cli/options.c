#include "runner/cli/options.h"

#include "base/text.h"

static void add_table(struct option_list *list, const struct option_spec *table, size_t base)
{
	for (; table && (table->name || table->group); table++) {
		if (table->group)
			add_table(list, table->group, base + table->offset);
		else
			vec_push(list, *table)->offset += base;
	}
}

void option_list_fill(struct option_list *list, const struct option_spec *table)
{
	add_table(list, table, 0);
}

void option_list_release(struct option_list *list)
{
	vec_release(list);
}

static bool is_allowed_word(const struct option_spec *option, const char *text)
{
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, option->argument, "|");
	return words.count < 2 || strv_contains(&words, text);
}

/* Returns NULL, or what the value should have been. */
static const char *store(const struct option_spec *option, const char *text, void *member)
{
	switch (option->type) {
	case OPTION_STRING:
		*(const char **)member = text;
		return *text && is_allowed_word(option, text) ? NULL : option->argument;
	case OPTION_LIST:
		strv_push(member, text);
		return *text ? NULL : option->argument;
	case OPTION_COUNT:
		if (parse_long(text, member) && *(long *)member >= 1 &&
		    *(long *)member <= INT32_MAX)
			return NULL;
		return "a whole number from 1 up";
	case OPTION_SECONDS:
		return parse_seconds(text, member) ? NULL
						   : "a duration such as 90, 1.5s, 10m or 2h";
	case OPTION_SIZE:
		return parse_size(text, member) ? NULL : "a size such as 4096, 512K, 64M or 2G";
	default:
		return "no value";
	}
}

/* Finds the option that `word` names, and the value attached to it, if any. */
static const struct option_spec *find(const struct option_list *list, const char *word,
				      const char **ret_value)
{
	vec_foreach(option, list) {
		const char *rest = word[1] == '-' ? str_after(word + 2, option->name) : NULL;

		if (rest && (!*rest || *rest == '=')) {
			*ret_value = *rest ? rest + 1 : NULL;
			return option;
		}
		if (word[1] == option->letter) {
			*ret_value = word[2] ? word + 2 : NULL;
			return option;
		}
	}
	return NULL;
}

/* Returns the number of words used. */
static int parse_option(const struct option_list *list, char **words, void *values,
			struct error *err)
{
	const char *value = NULL;
	const struct option_spec *option = find(list, words[0], &value);

	if (!option)
		return error_say(err, EINVAL, "unknown option %s", words[0]);
	void *member = (char *)values + option->offset;

	if (option->type == OPTION_FLAG && !value) {
		*(bool *)member = true;
		return 1;
	}
	int used = value ? 1 : 2;

	value = value ? value : words[1];
	if (!value)
		return error_say(err, EINVAL, "%s needs %s", words[0], option->argument);
	const char *wanted = store(option, value, member);

	if (wanted)
		return error_say(err, EINVAL, "--%s takes %s, not '%s'", option->name, wanted,
				 value);
	return used;
}

int options_parse(const struct option_list *list, char **arguments, bool stop_at_operand,
		  struct parsed_options *parsed, struct error *err)
{
	while (*arguments && !parsed->help) {
		const char *word = *arguments;
		bool is_operand = word[0] != '-' || !word[1];
		int used = 1;

		if (str_equal(word, "--") || (is_operand && stop_at_operand)) {
			size_t before = parsed->operands.count;

			strv_extend_array(&parsed->operands,
					  is_operand ? arguments : arguments + 1);
			parsed->after_dashes = is_operand ? 0 : parsed->operands.count - before;
			break;
		}
		if (is_operand)
			strv_push(&parsed->operands, word);
		else if (str_equal(word, "--help") || str_equal(word, "-h"))
			parsed->help = true;
		else
			used = parse_option(list, arguments, parsed->values, err);
		if (used < 0)
			return used;
		arguments += used;
	}
	return 0;
}

void options_release(const struct option_list *list, struct parsed_options *parsed)
{
	vec_foreach(option, list)
		if (option->type == OPTION_LIST)
			strv_release((struct strv *)((char *)parsed->values + option->offset));
	free(parsed->values);
	strv_release(&parsed->operands);
}
