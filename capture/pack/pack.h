/*
 * A pack: one record as a .tar.zst, with the system's program and libraries added. It holds one
 * folder of regular files, and in it SHA256SUMS for all the others.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#define PACK_SUFFIX ".tar.zst"
#define PACK_SUMS "SHA256SUMS"
#define PACK_MOST_BYTES ((uint64_t)8192 * MIB)
#define PACK_MOST_FILES 20000

/* The files of a record that go into a pack, relative to its folder. */
int pack_list_members(const char *dir, struct strv *members, struct error *err);
/* Writes the record in `dir` to `file`, in one step, as the folder `name`. */
int pack_write(const char *dir, const char *name, const char *file, struct error *err);

/* Whether this is a pack, as opposed to a compressed log. */
bool pack_recognize(const char *file);
/* Unpacks into the empty folder `dir`, and checks it. It runs nothing and writes nowhere else. */
int pack_extract(const char *file, const char *dir, struct error *err);
