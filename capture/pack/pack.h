/*
 * A pack: records as a .tar.zst, with the system's programs and libraries added. It holds one
 * folder, which is a record or a root of records, and in it SHA256SUMS for all the other files.
 * Contents that several records keep are stored once, and are hard links from then on.
 *
 * The path PACK/NAME stands for the record NAME in a pack of several.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#define PACK_SUFFIX ".tar.zst"
#define PACK_SUMS "SHA256SUMS"
#define PACK_MOST_BYTES ((uint64_t)8192 * MIB)
#define PACK_MOST_FILES 1000000

/* Whether a record in a pack cannot have this name, since a record's own folders do. */
bool pack_name_is_reserved(const char *name);
/* A name for the folder of a record, a root or a pack at this path, which any system accepts. */
ALLOCATES char *pack_folder_name(const char *path);
/* The files of a record that go into a pack, relative to its folder. */
int pack_list_members(const char *dir, struct strv *members, struct error *err);
/* Writes the record or the root in `dir` to `file`, in one step, as the folder `name`. */
int pack_write(const char *dir, const char *name, const char *file, struct error *err);

/* Whether this file is a pack, as opposed to a compressed log. */
bool pack_is_file(const char *file);
/* Unpacks into the empty folder `dir`, and checks it. It runs nothing and writes nowhere else. */
int pack_extract(const char *file, const char *dir, struct error *err);

/* Whether the path is a pack, or PACK/NAME. */
bool pack_recognize(const char *path);
/*
 * The folder that such a path stands for: a record, or a root. Each pack is unpacked only once, to
 * a temporary folder that lasts until the process ends.
 */
int pack_open(const char *path, char **ret_dir, struct error *err);
/* The same for a path that must be one record. */
int pack_open_record(const char *path, char **ret_dir, struct error *err);
/* Like record_find_all, but `root` may also be a pack, whose records are PACK or PACK/NAME. */
int pack_find_records(const char *root, struct strv *paths, struct error *err);
