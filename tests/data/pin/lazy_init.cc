#include <atomic>
#include <cassert>
#include <thread>

static std::atomic<int> instances;
static std::atomic<bool> exists;

static void use()
{
	if (!exists) {
		exists = true; /* RACE */
		instances++;
	}
}

int main()
{
	std::thread first(use), second(use);

	first.join();
	second.join();
	assert(instances == 1);
}
