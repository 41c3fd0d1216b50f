/* The head of an executable: ELF of either class, or a "#!" line. */
#include "base/file.h"
#include "capture/elf/image.h"
#include "tests/fuzz/lib/fuzz.h"

void fuzz_one(struct input input)
{
	cleanup_fd int fd = file_open_regular(fuzz_file("program", input), NULL);
	cleanup_image struct image image = image_read(fd);

	REQUIRE(image.is_elf || !image.build_id);
}
