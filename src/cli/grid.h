/* A table on standard output. Columns widen to fit the first rows, which are held back for that; later rows are
 * printed as they come, so memory stays constant. No control character in a cell reaches the terminal. */
#pragma once
#include "classad/ad.h"

typedef void Cell(GString *out, const Ad *ad, Name attribute);

typedef struct {
    const char *heading;
    int width;             /* the least; negative to align left, as in printf */
    Cell *cell;            /* for grid_add_ad */
    const Name *attribute; /* what the cell is given; may be NULL */
} Column;

typedef struct Grid Grid;

/* `columns` ends with a zeroed one and is borrowed, as is the gap that parts them. Lines are cut to `line_width`
 * unless that is 0. */
Grid *grid_new(const Column *columns, const char *gap, int line_width);

/* Prints the rows that are still held back. */
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

/* One cell for each column; NULL is empty. */
void grid_add(Grid *grid, const char *const *cells);
void grid_add_headings(Grid *grid);
void grid_add_blank(Grid *grid);
/* Dashes across each column. */
void grid_add_rule(Grid *grid);

/* A RowHandler whose data is the grid. */
void grid_add_ad(const Ad *ad, void *data);
