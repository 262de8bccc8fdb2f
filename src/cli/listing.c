#include "cli/listing.h"
#include "cli/ad_file.h"

#include <sys/ioctl.h>
#include <unistd.h>

const Flag listing_flags[] = {
    {LISTING_CONSTRAINT, "c|onstraint", "EXPR", "only those for which the expression is true; may be repeated"},
    {LISTING_LIMIT, "li|mit", "COUNT", "at most this many"},
    {LISTING_AUTOFORMAT, "af", "[:OPTIONS] EXPR...", "a line of these values for each"},
    {LISTING_AUTOFORMAT, "auto|format", "[:OPTIONS] EXPR...", NULL},
    {LISTING_FORMAT, "f|ormat", "FORMAT EXPR", "one value, as printf would show it; may be repeated"},
    {LISTING_PRINT_FORMAT, "pr|int-format", "FILE", "a table that FILE lays out"},
    {LISTING_LONG, "l|ong", "[:OPTIONS]", "whole ads, as Name = value lines; -long:new as [ Name = value; ... ]"},
    {LISTING_JSON, "js|on", NULL, "whole ads, as a JSON list"},
    {LISTING_JSON_LINES, "jsonl", NULL, "whole ads, a line of JSON for each"},
    {LISTING_XML, "x|ml", NULL, "whole ads, in XML"},
    {LISTING_ATTRIBUTES, "at|tributes", "NAMES", "limit whole ads to these attributes, parted by commas"},
    {LISTING_WIDE, "w|ide", "[:OPTIONS]", "do not cut the table to the terminal's width; -wide:N cuts it to N"},
    {0},
};

static int terminal_width(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

Listing *listing_new(Table table, const Args *args)
{
    Listing *listing = g_new0(Listing, 1);

    listing->filter = filter_new(table);
    listing->printer = printer_new();
    listing->order = g_ptr_array_new_with_free_func((GDestroyNotify)expr_unref);
    listing->line_width = terminal_width();
    listing->shows_empty_list = !args_as_htcondor(args) || table == TABLE_HISTORY;
    return listing;
}

void listing_free(Listing *listing)
{
    filter_free(listing->filter);
    printer_free(listing->printer);
    g_clear_pointer(&listing->print_format, print_format_free);
    g_clear_pointer(&listing->client, client_free);
    g_ptr_array_unref(listing->order);
    g_clear_pointer(&listing->until, expr_unref);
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

static bool take_form(Listing *listing, const Arg *arg, GError **error)
{
    static const char *const names[] = {[FORM_LONG] = "long",
                                        [FORM_JSON] = "json",
                                        [FORM_JSON_LINES] = "jsonl",
                                        [FORM_XML] = "xml",
                                        [FORM_NEW] = "new"};

    for (AdForm form = FORM_LONG; form < G_N_ELEMENTS(names); form++) {
        if (!*arg->options || g_ascii_strcasecmp(arg->options, names[form]) == 0) {
            printer_set_form(listing->printer, form);
            return true;
        }
    }
    return fail(error, "%s names no form; they are long, json, jsonl, xml and new", arg->text);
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
    case LISTING_PRINT_FORMAT:
        if (listing->print_format)
            return fail(error, "give only one %s", arg->text);
        listing->print_format = print_format_read(arg->values[0], listing->filter, listing->order, error);
        return listing->print_format;
    case LISTING_WIDE:
        return take_width(listing, arg, error);
    case LISTING_LONG:
        return take_form(listing, arg, error);
    case LISTING_XML:
        printer_set_form(listing->printer, FORM_XML);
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
    case LISTING_FILE:
        listing->file = arg->values[0];
        return true;
    default:
        filter_add_word(listing->filter, arg->text);
        return true;
    }
}

bool listing_add_order(Listing *listing, const char *key, GError **error)
{
    Expr *expr = expr_parse(key, SYNTAX_OLD, error);

    if (expr)
        g_ptr_array_add(listing->order, expr);
    else
        g_prefix_error(error, "cannot read the expression `%.200s`: ", key);
    return expr;
}

bool listing_connect(Listing *listing, GError **error)
{
    if (listing->file)
        return g_str_equal(listing->file, "-") || access(listing->file, R_OK) == 0 ||
               fail_errno(error, "cannot read %s", listing->file);
    listing->client = client_connect(error);
    return listing->client;
}

/* A query cannot be stopped halfway, so this asks for ever more of the table until the sieve has seen enough. */
static bool scan_table(const Listing *listing, Sieve *sieve, GError **error)
{
    enum { FIRST_DEPTH = 1024, GROWTH = 8 };
    Query query = {.table = listing->filter->table, .limit = FIRST_DEPTH, .forwards = listing->forwards};

    for (; client_query(listing->client, &query, sieve_add, sieve, error); query.limit *= GROWTH) {
        if (sieve->is_full || sieve->scanned < query.limit)
            return true;
        g_ptr_array_set_size(sieve->passed, 0);
        sieve->scanned = 0;
    }
    return false;
}

static bool fill_sieve(const Listing *listing, Sieve *sieve, GError **error)
{
    Table table = listing->filter->table;

    if (listing->file)
        return ad_file_read(listing->file, table == TABLE_HISTORY && !listing->forwards, sieve, error);
    if (listing->source)
        return listing->source(listing, sieve, error);
    if (listing->until || listing->scan_limit)
        return scan_table(listing, sieve, error);
    Query query = {.table = table, .selection = sieve->selection};
    sieve->selection = (Selection){0};
    return client_query(listing->client, &query, sieve_add, sieve, error);
}

static bool fetch_through_sieve(const Listing *listing, Selection selection, RowHandler *handler, void *data,
                                GError **error)
{
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    Sieve sieve = {.selection = selection,
                   .limit = listing->order->len ? 0 : listing->limit,
                   .scan_limit = listing->scan_limit,
                   .until = listing->until,
                   .passed = ads};

    if (!fill_sieve(listing, &sieve, error))
        return false;
    sieve_sort(&sieve, listing->order);
    for (guint i = 0; i < ads->len && (!listing->limit || i < listing->limit); i++)
        handler(ads->pdata[i], data);
    return true;
}

bool listing_fetch_excerpt(Listing *listing, const GArray *attributes, bool folds, RowHandler *handler, void *data,
                           GError **error)
{
    Query query = {.table = listing->filter->table,
                   .limit = listing->limit,
                   .forwards = listing->forwards,
                   .attributes = attributes,
                   .folds = folds};

    if (!filter_selection(listing->filter, &query.selection, error))
        return false;
    if (listing->file || listing->source || listing->order->len || listing->scan_limit || listing->until)
        return fetch_through_sieve(listing, query.selection, handler, data, error);
    return client_query(listing->client, &query, handler, data, error);
}

bool listing_fetch(Listing *listing, RowHandler *handler, void *data, GError **error)
{
    return listing_fetch_excerpt(listing, NULL, false, handler, data, error);
}

bool listing_is_custom(const Listing *listing)
{
    return listing->print_format || printer_is_chosen(listing->printer);
}

static bool print_by_format(Listing *listing, GError **error)
{
    print_format_begin(listing->print_format);
    bool fetched = listing_fetch(listing, print_format_add, listing->print_format, error);

    print_format_end(listing->print_format);
    return fetched;
}

bool listing_print(Listing *listing, GError **error)
{
    if (!printer_is_chosen(listing->printer))
        return print_by_format(listing, error);
    if (!listing_fetch_excerpt(listing, printer_attributes(listing->printer), false, printer_print, listing->printer,
                               error))
        return false;
    printer_finish(listing->printer, listing->shows_empty_list);
    return true;
}

Grid *listing_grid(const Listing *listing, const Column *columns)
{
    Grid *grid = grid_new(columns, " ", listing->line_width);

    grid_add_headings(grid);
    return grid;
}
