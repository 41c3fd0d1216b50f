#include "check.h"

int main(void)
{
	volatile int *count =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	*count = *count + 1; /* RACE */
	if (child == 0)
		_exit(0);
	wait(NULL);
	assert(*count == 2);
}
