#include "base/signal_name.h"

#include <signal.h>

#include "base/compat.h"
#include "base/text.h"

char *signal_name(int number)
{
	const char *name = sigabbrev_np(number);

	return name ? xstrdup(name) : xasprintf("%d", number);
}

int signal_from_name(const char *name)
{
	long number;

	if (parse_long(name, &number))
		return number > 0 && number < NSIG ? (int)number : 0;
	for (int i = 1; i < NSIG; i++)
		if (str_equal(sigabbrev_np(i), name))
			return i;
	return 0;
}
