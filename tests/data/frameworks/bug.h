/* Each suite here has the same three tests. The letters in $BUGS choose which checks fail. */
#include <stdlib.h>
#include <string.h>

static int bug(char letter)
{
	return strchr(getenv("BUGS") ?: "", letter) != NULL;
}

static int head(void) { return 3 + bug('a'); }
static int tail(void) { return 5 + bug('b'); }
static const char *word(void) { return bug('c') ? "empty" : "full"; }
static int drained(void) { return !bug('d'); }
static void crash_if_asked(void) { if (bug('s')) *(volatile int *)8 = 1; }
