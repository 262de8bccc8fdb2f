/* What a person at a terminal gets, and a pipe or a file does not: colour, and lines that are drawn again. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

typedef enum { INK_PLAIN, INK_BOLD, INK_FAINT, INK_RED, INK_GREEN, INK_YELLOW, INK_BLUE } Ink;

/* Whether the stream is a terminal, and TERM does not say that it is a dumb one. */
bool terminal_draws(FILE *stream);

/* The sequence that changes to the ink; "" unless the stream draws and NO_COLOR is unset or empty. */
const char *terminal_ink(FILE *stream, Ink ink);

typedef struct {
    int columns, rows;
} TerminalSize;

/* 80 by 24 if the stream does not know. */
TerminalSize terminal_size(FILE *stream);
