/* Numbers, sizes and durations as people write them. Declared in text.h. */
#include <ctype.h>

#include "base/text.h"

bool parse_long(const char *text, long *ret)
{
	char *end;

	errno = 0;
	long value = strtol(text, &end, 10);

	if (errno || end == text || *end || isspace((unsigned char)*text))
		return false;
	*ret = value;
	return true;
}

bool parse_size(const char *text, uint64_t *ret)
{
	static const char prefixes[] = "KMGT";
	unsigned shift = 0;
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, 10);

	if (errno || !isdigit((unsigned char)*text))
		return false;
	const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;

	if (prefix) {
		shift = 10 * (unsigned)(prefix - prefixes + 1);
		end += end[1] == 'i' ? 2 : 1;
	}
	if ((*end && !str_equal(end, "B")) || value > UINT64_MAX >> shift)
		return false;
	*ret = value << shift;
	return true;
}

bool parse_seconds(const char *text, double *ret)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = { { "", 1 },   { "ms", 1e-3 }, { "s", 1 },
		      { "m", 60 }, { "h", 3600 },  { "d", 86400 } };
	char *end;
	double value = strtod(text, &end);

	if (end == text || !(value >= 0 && value < 1e9))
		return false;
	array_foreach(unit, units) {
		if (str_equal(end, unit->suffix)) {
			*ret = value * unit->seconds;
			return true;
		}
	}
	return false;
}

char *format_size(uint64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes / 1024;
	size_t unit = 0;

	if (bytes < 1024)
		return xasprintf("%u B", (unsigned)bytes);
	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	return xasprintf("%.*f %s", value < 10, value, units[unit]);
}

char *format_seconds(double seconds)
{
	if (seconds < 1)
		return xasprintf("%.0f ms", seconds * 1000);
	if (seconds < 120)
		return xasprintf("%.1f s", seconds);
	if (seconds < 7200)
		return xasprintf("%.0f min", seconds / 60);
	return xasprintf("%.1f h", seconds / 3600);
}
