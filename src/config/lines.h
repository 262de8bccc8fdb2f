/* Cuts a text into logical lines: trimmed, without comments, and joined where one ends in a backslash.
 * For this folder only. */
#pragma once
#include "base/error.h"

typedef struct {
    char *text; /* owned; rewritten in place as it is read */
    char *next;
    Origin origin; /* of the last physical line read */
} Lines;

/* Takes over a text from config/text.h. */
Lines lines_new(char *text, const char *source);
void lines_clear(Lines *lines);

/* The next line, which may be empty and lasts as long as the text does, and where it began. NULL at the end. */
char *lines_next(Lines *lines, Origin *origin);
