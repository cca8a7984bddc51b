/* embed.h: builds a file into the program. At file scope,
 *     EMBED_FILE(book, "data/book.epd");
 * defines book[] (64-byte aligned, followed by a NUL) and EMBED_SIZE(book). The path is from the
 * project's root, on the same line as the macro's name, where the Makefile finds the dependency. */
#pragma once
#include <stddef.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared. */
#define EMBED_FILE(name, path)                                                           \
    __asm__(".pushsection .rodata\n.balign 64\n" #name ":\n.incbin \"" path "\"\n" #name \
            "_end:\n.byte 0\n.popsection\n");                                            \
    extern const char name[] __attribute__((visibility("hidden"))),                      \
        name##_end[] __attribute__((visibility("hidden")))

/* NOLINTEND(bugprone-macro-parentheses) */
#define EMBED_SIZE(name) ((size_t)(name##_end - (name)))
