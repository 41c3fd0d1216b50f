/* One ELF file, open for looking up addresses: a program, a library, vmlinux or a module. */
#pragma once

#include "capture/elf/source.h"

struct binary;

/* Whether the file begins as ELF does. It costs one read, and does not load libdw. */
bool binary_is_elf(const char *path);

/* `name` is where the file really belongs, if `path` is a copy: debug links start from there. */
int binary_open(const char *path, const char *name, struct binary **ret, struct error *err);
void binary_free(struct binary *binary);

/* In hexadecimal, or NULL. */
const char *binary_build_id(const struct binary *binary);
bool binary_has_lines(struct binary *binary);
/* A kernel's "Linux version …" line, or NULL. */
char *binary_kernel_banner(struct binary *binary);

/* From an address as the linker gave it to one that binary_lookup takes. */
uint64_t binary_address(const struct binary *binary, uint64_t linked);
void binary_lookup(struct binary *binary, uint64_t address, struct source_places *out);

/* See source_list_files. A debug file that lies apart is among them. */
void binary_list_files(struct binary *binary, struct strv *paths);

enum symbol_match {
	SYMBOL_FOUND,
	SYMBOL_MISSING,
	SYMBOL_AMBIGUOUS,  /* static functions of one name and one size */
	SYMBOL_OTHER_SIZE, /* so the file is another build */
};

/* `size` is the one that the kernel prints in "name+0x1f/0x80", or 0 for any. */
enum symbol_match binary_find_symbol(struct binary *binary, const char *name, uint64_t size,
				     uint64_t *ret_address);
