#include "capture/elf/demangle.h"

#include "tests/unit/check.h"

TEST(cxx_names_keep_their_parameters)
{
	CHECK_OWNED(demangle("_Z9tile_swapPj"), "tile_swap(unsigned int*)");
	CHECK_OWNED(demangle("__Z9tile_swapPj"), "tile_swap(unsigned int*)");
}

TEST(rust_names_lose_their_hashes)
{
	CHECK_OWNED(demangle("_ZN4grid8fill_row17h5d1c0e2b7a41f903E"), "grid::fill_row");
	CHECK_OWNED(demangle("_RNvCs1234_4grid8fill_row"), "grid::fill_row");
}

TEST(other_names_are_copied)
{
	CHECK_OWNED(demangle("i"), "i");
	CHECK_OWNED(demangle("_Zbroken"), "_Zbroken");
	CHECK_OWNED(demangle(""), "");
}
