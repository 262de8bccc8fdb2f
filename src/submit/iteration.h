/* A queue statement:  queue [COUNT] [NAMES] [in | from | matching [files | dirs]] [SLICE] ITEMS */
#pragma once
#include "config/reader.h"

#include <stdint.h>

typedef struct Iteration Iteration;

/* What follows the keyword, if the text is a queue statement; else NULL. */
const char *queue_arguments(const char *text);

/* Parses the statement and gathers its items; a list that goes on below it is taken from the reader. The macros must
 * outlive the result, and `warnings` receives a sentence (to g_free) if a row looks misread. NULL on error. */
Iteration *iteration_read(const Statement *statement, MacroReader *reader, MacroTable *macros, GPtrArray *warnings,
                          GError **error);

/* Also takes the statement's variables out of the macros. */
void iteration_free(Iteration *iteration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Iteration, iteration_free)

/* The number of jobs for each item, and in all. */
int iteration_steps(const Iteration *iteration);
int64_t iteration_size(const Iteration *iteration);

/* Gives the variables the values of the next item that the slice selects. `row` is its place in the whole list. */
bool iteration_next_row(Iteration *iteration, guint *row);
