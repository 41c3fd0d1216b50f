#include "check.h"

int main(void)
{
	assert(getpid() % 16 != 0);
}
