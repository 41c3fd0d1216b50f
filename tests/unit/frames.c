#include "analyze/logs/finding/frames.h"

#include "tests/unit/check.h"

TEST(a_function_has_one_spelling)
{
	static const char *const cases[][2] = {
		{ "int queue_push(struct queue *, int)", "queue_push" },
		{ "const char *name_of(int)", "name_of" },
		{ "T Slot<T>::take() [with T = int]", "Slot<T>::take" },
		{ "void store::Ring<long, 4>::put(long) const", "store::Ring<long, 4>::put" },
		{ "(anonymous namespace)::parse[abi:cxx11](char const*)", "parse" },
		{ "Grid::operator()(int, int)", "Grid::operator()" },
		{ "bool operator<(A const&, A const&)", "operator<" },
		{ "operator new[](unsigned long)", "operator new[]" },
		{ "run()::{lambda(int)#1}::operator()(int) const",
		  "run::{lambda(int)#1}::operator()" },
		{ "fill_row.constprop.0.cold", "fill_row" },
		{ "__libc_start_main@GLIBC_2.2.5", "__libc_start_main" },
		{ "<null>", NULL },
	};

	array_foreach(pair, cases)
		CHECK_OWNED(function_name_clean((*pair)[0], strlen((*pair)[0])), (*pair)[1]);
}
