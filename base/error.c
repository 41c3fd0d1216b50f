#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

static void append_reason(struct error *err, const char *reason)
{
	size_t used = strlen(err->message);

	snprintf(err->message + used, sizeof(err->message) - used, ": %.*s",
		 (int)sizeof(err->message) - 3, reason);
}

void error_format(struct error *err, int code, bool with_reason, const char *format, ...)
{
	va_list arguments;

	if (!err)
		return;
	err->code = code;
	va_start(arguments, format);
	vsnprintf(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	if (with_reason)
		append_reason(err, strerror(code));
}

void error_prepend(struct error *err, const char *format, ...)
{
	va_list arguments;

	if (!err)
		return;
	struct error inner = *err;

	va_start(arguments, format);
	vsnprintf(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	append_reason(err, inner.message);
}

struct error *shared_error_create(void)
{
	void *memory = mmap(NULL, sizeof(struct error), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void shared_error_release(struct error **err)
{
	if (*err)
		munmap(take_ptr(*err), sizeof(struct error));
}
