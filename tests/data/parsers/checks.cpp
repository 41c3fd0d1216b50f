// One function for each of UBSan's checks, named after it. The argument picks one.
#include <climits>
#include <cstdlib>
#include <cstring>

static volatile int zero, one = 1;
static volatile long sink;

struct Shape {
	virtual ~Shape() {}
};
struct Circle : Shape {
	int radius = 0;
};
enum Color { RED, GREEN };

__attribute__((nonnull)) static void take(void *) {}
__attribute__((returns_nonnull)) static void *give() { return (void *)(long)zero; }
static int fall() { if (zero) return 1; }

#define CHECK(name, ...) if (!strcmp(argv[1], name)) { __VA_ARGS__; }

int main(int, char **argv)
{
	int numbers[4] = { 5 };

	CHECK("signed-integer-overflow", sink = INT_MAX + one)
	CHECK("unsigned-integer-overflow", sink = UINT_MAX + (unsigned)one)
	CHECK("integer-divide-by-zero", sink = one / zero)
	CHECK("shift-exponent", sink = one << (40 * one))
	CHECK("shift-base", sink = -one << one)
	CHECK("bounds", sink = numbers[4 * one])
	CHECK("null", sink = *(int *)(long)zero)
	CHECK("alignment", sink = *(int *)((char *)numbers + one))
	CHECK("pointer-overflow", sink = (long)((char *)(long)zero + one))
	CHECK("nonnull-attribute", take((void *)(long)zero))
	CHECK("returns-nonnull-attribute", give())
	CHECK("vptr", Shape shape; sink = ((Circle *)&shape)->radius)
	CHECK("unreachable", __builtin_unreachable())
	CHECK("return", fall())
	CHECK("vla-bound", char bytes[zero]; sink = (long)bytes)
	CHECK("float-cast-overflow", sink = (int)(1e20 * one))
	CHECK("bool", sink = *(bool *)numbers)
	CHECK("enum", sink = *(Color *)numbers)
	CHECK("builtin", sink = __builtin_ctz(zero))
	CHECK("function", ((void (*)(int))fall)(1))
	CHECK("implicit-integer-sign-change", unsigned value = -one; sink = value)
	CHECK("implicit-signed-integer-truncation", signed char value = 1000 * one; sink = value)
	CHECK("implicit-unsigned-integer-truncation", unsigned char value = 1000u * one; sink = value)
}
