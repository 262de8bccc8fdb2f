/* The table of sums below a listing: a row for each label, such as a platform, and one for all. */
#pragma once
#include "cli/grid.h"

typedef struct {
    const char *heading;
    const char *expression; /* what each ad adds, in the new syntax; true is 1, and what is no number 0 */
    int width;
    bool is_mean;
} Sum;

typedef struct Totals Totals;

/* `sums` ends with a zeroed one. An ad's label is what the cell makes of the attribute; with no cell there is only the
 * last row. */
Totals *totals_new(const Sum *sums, Cell *label, const Name *attribute);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

void totals_add(Totals *totals, const Ad *ad);

/* Prints nothing if no ad was added. */
void totals_print(const Totals *totals, int line_width);
