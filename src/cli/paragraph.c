#include "cli/paragraph.h"
#include "base/printable.h"

#include <stdint.h>
#include <stdio.h>

enum { LINE_WIDTH = 79 };

void paragraph_print(const char *text)
{
    g_autoptr(GString) clean = g_string_new(NULL);
    long column = 0;

    printable_append(clean, text, SIZE_MAX);
    g_auto(GStrv) words = g_strsplit(clean->str, " ", -1);
    for (char **word = words; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        if (column && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        printf("%s%s", column ? " " : "  ", *word);
        column += (column ? 1 : 2) + length;
    }
    putchar('\n');
}
