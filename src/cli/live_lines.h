/* Lines at the foot of a terminal that are drawn again and again. Nothing is written unless the stream draws
 * (cli/terminal.h) and this process is in its foreground. The cursor rests at the start of the first line, so a
 * terminal that is resized may wrap the lines as it likes. Erase them before anything else is printed. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Begin with {.stream = stderr}. */
typedef struct {
    FILE *stream;
    bool is_drawn;
} LiveLines;

/* Replaces what was drawn. The text is UTF-8, with no control characters but inks and a newline after each line. What
 * does not fit the terminal's present size is cut off. */
void live_lines_draw(LiveLines *lines, const char *text);

void live_lines_erase(LiveLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LiveLines, live_lines_erase)
