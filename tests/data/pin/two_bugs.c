/* Two failures, each for its own random bytes. The first is far more frequent. */
#include "check.h"
#include <sys/random.h>

int main(void)
{
	unsigned char byte = 0;

	getrandom(&byte, 1, 0);
	assert(byte >= 128);
	assert(byte >= 160);
}
