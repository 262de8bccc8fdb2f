#include "cli/grid.h"
#include "base/printable.h"
#include "cli/columns.h"

#include <stdio.h>

enum {
    HELD_ROWS = 1000,
    /* A longer cell pushes its own row aside, and not all the others. */
    WIDEST_COLUMN = 250,
};

struct Grid {
    const Column *columns;
    size_t count;
    size_t *widths;
    const char *gap;
    int line_width;
    size_t rows;
    GString *held; /* the cells of rows not yet printed, each ended by a NUL */
    GString *line;
};

/* Stands in the held cells for a rule; no printable text equals it. */
static const char rule_mark[] = "\n";

Grid *grid_new(const Column *columns, const char *gap, int line_width)
{
    Grid *grid = g_new(Grid, 1);

    *grid = (Grid){.columns = columns,
                   .gap = gap,
                   .line_width = line_width,
                   .held = g_string_new(NULL),
                   .line = g_string_new(NULL)};
    while (columns[grid->count].heading)
        grid->count++;
    grid->widths = g_new(size_t, grid->count + 1);
    for (size_t i = 0; i < grid->count; i++)
        grid->widths[i] = ABS(columns[i].width);
    return grid;
}

static void append_repeated(GString *out, char character, size_t count)
{
    while (count--)
        g_string_append_c(out, character);
}

static void append_cell(Grid *grid, size_t column, const char *cell)
{
    size_t width = grid->widths[column];
    size_t length = columns_count(cell);
    size_t padding = width - MIN(width, length);
    bool aligns_left = grid->columns[column].width < 0;

    g_string_append(grid->line, column ? grid->gap : "");
    if (g_str_equal(cell, rule_mark)) {
        append_repeated(grid->line, '-', width);
        return;
    }
    append_repeated(grid->line, ' ', aligns_left ? 0 : padding);
    g_string_append(grid->line, cell);
    append_repeated(grid->line, ' ', aligns_left ? padding : 0);
}

static void print_line(Grid *grid)
{
    g_autoptr(GString) cut = grid->line_width ? g_string_new(NULL) : NULL;

    if (cut)
        columns_append(cut, grid->line->str, grid->line_width);
    puts(g_strchomp(cut ? cut->str : grid->line->str));
}

static void print_held(Grid *grid)
{
    for (const char *cell = grid->held->str; cell < grid->held->str + grid->held->len;) {
        g_string_truncate(grid->line, 0);
        for (size_t i = 0; i < grid->count; i++, cell += strlen(cell) + 1)
            append_cell(grid, i, cell);
        print_line(grid);
    }
    g_string_truncate(grid->held, 0);
}

void grid_free(Grid *grid)
{
    print_held(grid);
    g_string_free(grid->held, TRUE);
    g_string_free(grid->line, TRUE);
    g_free(grid->widths);
    g_free(grid);
}

static void hold_cell(Grid *grid, size_t column, const char *text)
{
    size_t start = grid->held->len;

    printable_append(grid->held, text ? text : "", SIZE_MAX);

    size_t length = columns_count(grid->held->str + start);
    g_string_append_c(grid->held, '\0');
    if (length <= WIDEST_COLUMN)
        grid->widths[column] = MAX(grid->widths[column], length);
}

static void end_row(Grid *grid)
{
    if (++grid->rows >= HELD_ROWS)
        print_held(grid);
}

void grid_add(Grid *grid, const char *const *cells)
{
    for (size_t i = 0; i < grid->count; i++)
        hold_cell(grid, i, cells[i]);
    end_row(grid);
}

void grid_add_headings(Grid *grid)
{
    for (size_t i = 0; i < grid->count; i++)
        hold_cell(grid, i, grid->columns[i].heading);
    end_row(grid);
}

void grid_add_blank(Grid *grid)
{
    append_repeated(grid->held, '\0', grid->count);
    end_row(grid);
}

void grid_add_rule(Grid *grid)
{
    for (size_t i = 0; i < grid->count; i++)
        g_string_append_len(grid->held, rule_mark, sizeof rule_mark);
    end_row(grid);
}

void grid_add_ad(const Ad *ad, void *data)
{
    Grid *grid = data;

    for (size_t i = 0; i < grid->count; i++) {
        const Column *column = &grid->columns[i];
        column->cell(g_string_truncate(grid->line, 0), ad, column->attribute ? *column->attribute : (Name){0});
        hold_cell(grid, i, grid->line->str);
    }
    end_row(grid);
}
