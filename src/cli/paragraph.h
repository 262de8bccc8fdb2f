/* Sentences on standard output, broken into lines between words. No control character reaches the terminal. */
#pragma once

/* Indented, and for 80 columns. */
void paragraph_print(const char *text);

/* Goes on with a line that has reached the column `indent`, where the next lines begin too. */
void paragraph_fill(const char *text, int indent, int line_width);
