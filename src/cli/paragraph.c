#include "cli/paragraph.h"
#include "base/printable.h"
#include "cli/columns.h"

#include <stdint.h>
#include <stdio.h>

enum { INDENT = 2, LINE_WIDTH = 79 };

void paragraph_fill(const char *text, int indent, int line_width)
{
    g_autoptr(GString) clean = g_string_new(NULL);
    int column = indent;

    printable_append(clean, text, SIZE_MAX);
    g_auto(GStrv) words = g_strsplit(clean->str, " ", -1);
    for (char **word = words; *word; word++) {
        int length = columns_count(*word);
        if (column > indent && column + 1 + length > line_width) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        printf("%s%s", column > indent ? " " : "", *word);
        column += (column > indent) + length;
    }
    putchar('\n');
}

void paragraph_print(const char *text)
{
    printf("%*s", INDENT, "");
    paragraph_fill(text, INDENT, LINE_WIDTH);
}
