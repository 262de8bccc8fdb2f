#include "cli/totals.h"
#include "classad/eval.h"

enum { LABEL_WIDTH = 14 };

typedef struct {
    int64_t ads;
    double amounts[]; /* one for each Sum */
} Line;

struct Totals {
    const Sum *sums;
    GPtrArray *expressions;
    Cell *label;
    Name attribute;
    GTree *lines; /* label -> Line; owns both */
    Line *overall;
};

static int compare_labels(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static Line *new_line(const Totals *totals)
{
    return g_malloc0(sizeof(Line) + totals->expressions->len * sizeof(double));
}

Totals *totals_new(const Sum *sums, Cell *label, const Name *attribute)
{
    Totals *totals = g_new(Totals, 1);

    *totals = (Totals){.sums = sums,
                       .expressions = g_ptr_array_new_with_free_func((GDestroyNotify)expr_unref),
                       .label = label,
                       .attribute = attribute ? *attribute : (Name){0},
                       .lines = g_tree_new_full(compare_labels, NULL, g_free, g_free)};
    for (; sums->heading; sums++)
        g_ptr_array_add(totals->expressions, expr_parse(sums->expression, SYNTAX_NEW, NULL));
    totals->overall = new_line(totals);
    return totals;
}

void totals_free(Totals *totals)
{
    g_ptr_array_unref(totals->expressions);
    g_tree_unref(totals->lines);
    g_free(totals->overall);
    g_free(totals);
}

static void add_to_line(const Totals *totals, Line *line, const Ad *ad)
{
    line->ads++;
    for (guint i = 0; i < totals->expressions->len; i++) {
        g_auto(Value) value = expr_eval(totals->expressions->pdata[i], ad, NULL, NULL);
        double amount;
        if (value_to_real(&value, &amount))
            line->amounts[i] += amount;
    }
}

void totals_add(Totals *totals, const Ad *ad)
{
    g_autoptr(GString) label = g_string_new(NULL);

    add_to_line(totals, totals->overall, ad);
    if (!totals->label)
        return;
    totals->label(label, ad, totals->attribute);
    Line *line = g_tree_lookup(totals->lines, label->str);
    if (!line) {
        line = new_line(totals);
        g_tree_insert(totals->lines, g_strdup(label->str), line);
    }
    add_to_line(totals, line, ad);
}

static void add_row(const Totals *totals, Grid *grid, const char *label, const Line *line)
{
    g_auto(GStrv) cells = g_new0(char *, totals->expressions->len + 2);

    cells[0] = g_strdup(label);
    for (guint i = 0; i < totals->expressions->len; i++)
        cells[i + 1] = totals->sums[i].is_mean ? g_strdup_printf("%.3f", line->amounts[i] / (double)line->ads)
                                               : g_strdup_printf("%.0f", line->amounts[i]);
    grid_add(grid, (const char *const *)cells);
}

void totals_print(const Totals *totals, int line_width)
{
    if (!totals->overall->ads)
        return;
    g_autofree Column *columns = g_new0(Column, totals->expressions->len + 2);
    columns[0] = (Column){.heading = "", .width = LABEL_WIDTH};
    for (guint i = 0; i < totals->expressions->len; i++)
        columns[i + 1] = (Column){.heading = totals->sums[i].heading, .width = totals->sums[i].width};

    g_autoptr(Grid) grid = grid_new(columns, " ", line_width);
    grid_add_blank(grid);
    grid_add_headings(grid);
    grid_add_blank(grid);
    for (GTreeNode *node = g_tree_node_first(totals->lines); node; node = g_tree_node_next(node))
        add_row(totals, grid, g_tree_node_key(node), g_tree_node_value(node));
    grid_add_blank(grid);
    add_row(totals, grid, "Total", totals->overall);
}
