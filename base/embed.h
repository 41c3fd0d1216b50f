/* A text file of the source tree, built into the program. */
#pragma once

/*
 * Defines `name` as the contents of `path`, relative to the top of the tree, with a final NUL.
 * The compiler does not see the file, so a *.mk must make the object depend on it.
 */
#define EMBED_TEXT(name, path)                                                                     \
	extern const char name[] __attribute__((visibility("hidden")));                            \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl " #name "\n" #name ":\n"                                                   \
		".incbin \"" path "\"\n"                                                           \
		".byte 0\n"                                                                        \
		".popsection")
