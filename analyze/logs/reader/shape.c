#include "analyze/logs/reader/shape.h"

static const char *skip_digits(const char *at)
{
	if (!is_digit(*at))
		return NULL;
	while (is_digit(*at))
		at++;
	return at;
}

static const char *skip_word(const char *at, char stop)
{
	const char *start = at;

	while (*at && *at != ' ' && *at != stop)
		at++;
	return at > start ? at : NULL;
}

const char *shape_skip_slowly(const char *at, const char *shape)
{
	for (; at && *shape; shape++) {
		switch (*shape) {
		case '9':
			at = is_digit(*at) ? at + 1 : NULL;
			break;
		case 'f':
			at = is_hex(*at) ? at + 1 : NULL;
			break;
		case 'a':
			at = is_letter(*at) ? at + 1 : NULL;
			break;
		case '#':
			at = skip_digits(at);
			break;
		case '*':
			at = skip_word(at, shape[1]);
			break;
		case '_':
			while (*at == ' ')
				at++;
			break;
		default:
			shape += *shape == '\\';
			at = *at == *shape ? at + 1 : NULL;
		}
	}
	return at;
}

/* Two digits, after `separator` unless that is 0. Most lines begin with a time, so this is by hand.
 */
static const char *skip_pair(const char *at, char separator)
{
	if (!at || (separator && *at++ != separator))
		return NULL;
	return is_digit(at[0]) && is_digit(at[1]) ? at + 2 : NULL;
}

const char *shape_skip_time(const char *at)
{
	if (!at || !is_digit(*at))
		return NULL;
	at = skip_pair(skip_pair(at + 1 + is_digit(at[1]), ':'), ':');
	if (!at || is_digit(*at))
		return NULL;
	if ((*at == '.' || *at == ',') && is_digit(at[1]))
		at = skip_digits(at + 1);
	if (*at == '+' || *at == '-')
		return shape_skip(at + 1, "99:99") ?: shape_skip(at + 1, "9999") ?: at;
	return at + (*at == 'Z');
}

const char *shape_skip_date(const char *at)
{
	if (!at || !is_digit(*at) || !(at = skip_pair(skip_pair(at, 0), 0)) ||
	    (*at != '-' && *at != '/'))
		return NULL;
	at = skip_pair(skip_pair(at, *at), *at);
	if (!at || is_digit(*at))
		return NULL;
	return *at == 'T' || *at == ' ' || *at == '_' ? shape_skip_time(at + 1) ?: at : at;
}
