/* EMBED(name) defines `const char name[]`: the text of the file that embed() in CMakeLists.txt gives to this source.
 * It lies among the program's read-only pages, which cost a command nothing unless it reads them. */
#pragma once

#define EMBED(name)                                  \
    __asm__(".pushsection .rodata.embedded, \"a\"\n" \
            ".global " #name "\n" #name ":\n"        \
            ".incbin \"" EMBEDDED_FILE "\"\n"        \
            ".byte 0\n"                              \
            ".popsection");                          \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses,readability-redundant-declaration) */
