#include <cassert>
#include <random>

int main()
{
	assert(std::random_device()() % 16 != 0);
}
