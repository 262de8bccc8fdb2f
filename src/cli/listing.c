#include "cli/listing.h"

#include <sys/ioctl.h>
#include <unistd.h>

const Flag listing_flags[] = {
    {LISTING_CONSTRAINT, "c|onstraint", "EXPR", "only those for which the expression is true; may be repeated"},
    {LISTING_LIMIT, "li|mit", "COUNT", "at most this many"},
    {LISTING_AUTOFORMAT, "af", "[:OPTIONS] EXPR...", "a line of these values for each"},
    {LISTING_AUTOFORMAT, "auto|format", "[:OPTIONS] EXPR...", NULL},
    {LISTING_FORMAT, "f|ormat", "FORMAT EXPR", "one value, as printf would show it; may be repeated"},
    {LISTING_LONG, "l|ong", NULL, "whole ads, as Name = value lines"},
    {LISTING_JSON, "js|on", NULL, "whole ads, as a JSON list"},
    {LISTING_JSON_LINES, "jsonl", NULL, "whole ads, a line of JSON for each"},
    {LISTING_ATTRIBUTES, "at|tributes", "NAMES", "limit whole ads to these attributes, parted by commas"},
    {LISTING_WIDE, "w|ide", "[:OPTIONS]", "do not cut the table to the terminal's width; -wide:N cuts it to N"},
    {0},
};

static int terminal_width(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

Listing *listing_new(Table table)
{
    Listing *listing = g_new0(Listing, 1);

    listing->filter = filter_new(table);
    listing->printer = printer_new();
    listing->line_width = terminal_width();
    return listing;
}

void listing_free(Listing *listing)
{
    filter_free(listing->filter);
    printer_free(listing->printer);
    g_clear_pointer(&listing->client, client_free);
    g_free(listing);
}

static bool take_width(Listing *listing, const Arg *arg, GError **error)
{
    guint64 width = 0;

    if (*arg->options && !g_ascii_string_to_unsigned(arg->options, 10, 2, INT_MAX, &width, NULL))
        return fail(error, "%s needs a width after its colon, as in -wide:120", arg->text);
    listing->line_width = width ? (int)width - 1 : 0; /* HTCondor leaves the last column empty */
    return true;
}

/* For condor_history, 0 and -1 mean no limit. */
static bool take_limit(Listing *listing, const Arg *arg, GError **error)
{
    if (!arg_int(arg, 0, listing->filter->table == TABLE_HISTORY ? -1 : 1, &listing->limit, error))
        return false;
    listing->limit = MAX(listing->limit, 0);
    return true;
}

bool listing_take(Listing *listing, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case LISTING_CONSTRAINT:
        return filter_add_constraint(listing->filter, arg->values[0], error);
    case LISTING_LIMIT:
        return take_limit(listing, arg, error);
    case LISTING_AUTOFORMAT:
        return printer_add_autoformat(listing->printer, arg->options, arg->values, arg->count, error);
    case LISTING_FORMAT:
        return printer_add_format(listing->printer, arg->values[0], arg->values[1], error);
    case LISTING_WIDE:
        return take_width(listing, arg, error);
    case LISTING_LONG:
        printer_set_form(listing->printer, FORM_LONG);
        return true;
    case LISTING_JSON:
        printer_set_form(listing->printer, FORM_JSON);
        return true;
    case LISTING_JSON_LINES:
        printer_set_form(listing->printer, FORM_JSON_LINES);
        return true;
    case LISTING_ATTRIBUTES:
        printer_add_attributes(listing->printer, arg->values[0]);
        return true;
    default:
        filter_add_word(listing->filter, arg->text);
        return true;
    }
}

bool listing_connect(Listing *listing, GError **error)
{
    listing->client = client_connect(error);
    return listing->client;
}

bool listing_fetch(Listing *listing, RowHandler *handler, void *data, GError **error)
{
    Query query = {.table = listing->filter->table, .limit = listing->limit, .forwards = listing->forwards};

    return filter_selection(listing->filter, &query.selection, error) &&
           client_query(listing->client, &query, handler, data, error);
}

/* Of HTCondor's commands, only condor_history prints an empty JSON list. */
bool listing_print(Listing *listing, GError **error)
{
    if (!listing_fetch(listing, printer_print, listing->printer, error))
        return false;
    printer_finish(listing->printer, listing->filter->table == TABLE_HISTORY);
    return true;
}

Grid *listing_grid(const Listing *listing, const Column *columns)
{
    Grid *grid = grid_new(columns, " ", listing->line_width);

    grid_add_headings(grid);
    return grid;
}
