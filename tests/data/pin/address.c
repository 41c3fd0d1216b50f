#include "check.h"

int main(void)
{
	assert((uintptr_t)malloc(16) / 4096 % 16 != 3);
}
