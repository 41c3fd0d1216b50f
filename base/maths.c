/*
 * The functions of libm that the statistics use, loaded on first use. Linking libm would make every
 * recording pay for it. A function that is missing here still works: the linker then adds libm.
 */
#include <math.h>

#include "base/alloc.h"
#include "base/dynlib.h"

#define LIBM_FUNCTIONS(F) F(exp) F(fmax) F(fmin) F(lgamma) F(log) F(log1p) F(pow) F(round) F(sqrt)
DYNLIB_DECLARE(libm, LIBM_FUNCTIONS);
DYNLIB_DEFINE(libm, LIBM_FUNCTIONS, "libm.so.6", "libc6")

static const struct libm_functions *loaded(void)
{
	struct error cause;

	if (libm_load(&cause) < 0)
		give_up(cause.message);
	return &libm;
}

/* Hidden, so that other libraries bind to the real ones. */
#define FORWARD(name, parameters, arguments)                                                       \
	__attribute__((visibility("hidden"))) double name parameters                               \
	{                                                                                          \
		return loaded()->name arguments;                                                   \
	}

FORWARD(exp, (double x), (x))
FORWARD(fmax, (double x, double y), (x, y))
FORWARD(fmin, (double x, double y), (x, y))
FORWARD(lgamma, (double x), (x))
FORWARD(log, (double x), (x))
FORWARD(log1p, (double x), (x))
FORWARD(pow, (double x, double y), (x, y))
FORWARD(round, (double x), (x))
FORWARD(sqrt, (double x), (x))
