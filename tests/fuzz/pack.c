/* A pack, or the tar inside one. It must unpack to regular files in its own folder only. */
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "tests/fuzz/lib/fuzz.h"

#define TAR_BLOCK 512
#define TAR_SUM_AT 148
#define TAR_SUM_SIZE 8
#define TAR_MAGIC_AT 257

/* Otherwise libarchive would refuse nearly every changed header before our code saw it. */
static void mend_checksums(struct buf *tar)
{
	for (size_t at = 0; at + TAR_BLOCK <= tar->length; at += TAR_BLOCK) {
		char *header = tar->data + at;
		unsigned sum = 0;

		if (!str_starts(header + TAR_MAGIC_AT, "ustar"))
			continue;
		memset(header + TAR_SUM_AT, ' ', TAR_SUM_SIZE);
		for (size_t i = 0; i < TAR_BLOCK; i++)
			sum += (unsigned char)header[i];
		snprintf(header + TAR_SUM_AT, TAR_SUM_SIZE, "%06o", sum);
	}
}

/* A small pack may hold 8 GiB of zeros. */
static void limit_file_size(void)
{
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 16 * MIB, 16 * MIB });
}

static int check_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)type;
	REQUIRE(place->level == 0 || str_starts(path_under(path, fuzz_folder()), "pack"));
	REQUIRE(S_ISDIR(status->st_mode) || S_ISREG(status->st_mode));
	return 0;
}

void fuzz_one(struct input input)
{
	cleanup_tree char *dir = path_join(fuzz_folder(), "pack.d");
	cleanup_buf struct buf bytes = { 0 };
	struct error err;

	limit_file_size();
	buf_add(&bytes, input.bytes, input.length);
	mend_checksums(&bytes);
	const char *file = fuzz_file("pack", (struct input){ bytes.data, bytes.length });

	REQUIRE(dir_create(dir, &err) == 0);
	pack_recognize(file);
	pack_extract(file, dir, &err);
	struct stat status;

	/* The one file outside, to which a hard link could lead. */
	REQUIRE(stat(file, &status) == 0 && status.st_nlink == 1);
	REQUIRE(nftw(fuzz_folder(), check_file, 4, FTW_PHYS) == 0);
}
