#include "cli/print_format.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/cells.h"
#include "cli/field.h"
#include "config/text.h"

enum { WIDTH_LIMIT = 10000 };

typedef struct {
    char *heading;
    Field *field;
    Cell *function; /* NULL to show the field as it is */
    char *mark;     /* shown for a value that is undefined; may be NULL */
    int width;      /* as in a Column */
    bool truncates;
    bool abuts; /* no blank comes before it */
} Selected;

struct PrintFormat {
    GArray *selected; /* of Selected */
    bool has_title;
    bool has_headings;
    bool has_summary;
    GArray *columns; /* of Column: for each Selected, one for the blank before it and one for its value */
    Grid *grid;
};

static const struct {
    const char *name;
    Cell *cell;
} functions[] = {
    {"ACTIVITY_TIME", cell_time_since},
    {"CPU_TIME", cell_job_run_time},
    {"DATE", cell_date},
    {"JOB_COMMAND", cell_job_command},
    {"JOB_DESCRIPTION", cell_job_command},
    {"JOB_ID", cell_job_id},
    {"JOB_STATUS", cell_job_state},
    {"JOB_UNIVERSE", cell_universe},
    {"MEMORY_USAGE", cell_job_size},
    {"OWNER", cell_value},
    {"DAG_OWNER", cell_owner_or_node},
    {"QDATE", cell_date},
    {"READABLE_BYTES", cell_bytes},
    {"READABLE_KB", cell_kilobytes},
    {"READABLE_MB", cell_megabytes},
    {"REMOTE_HOST", cell_value},
    {"RUNTIME", cell_duration},
    {"TIME", cell_duration},
};

static const char *const column_keywords[] = {"AS",   "PRINTF", "PRINTAS",  "WIDTH",    "OR",     "TRUNCATE", "FIT",
                                              "LEFT", "RIGHT",  "NOPREFIX", "NOSUFFIX", "ALWAYS", NULL};

static void clear_selected(void *data)
{
    Selected *selected = data;

    g_free(selected->heading);
    g_clear_pointer(&selected->field, field_free);
    g_free(selected->mark);
}

void print_format_free(PrintFormat *format)
{
    print_format_end(format);
    g_array_unref(format->selected);
    g_array_unref(format->columns);
    g_free(format);
}

/* Reading */

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* A run of characters without a blank, but for those within quotes. */
static size_t word_length(const char *text)
{
    const char *at = text;

    for (char quote = 0; *at && (quote || !strchr(" \t", *at)); at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
    }
    return at - text;
}

/* The next word without the quotes around it, for the caller to free. */
static char *take_word(const char **text)
{
    const char *word = *text;
    size_t length = word_length(word);
    bool is_quoted = length >= 2 && strchr("\"'", *word) && word[length - 1] == *word;

    *text = skip_blanks(word + length);
    return is_quoted ? g_strndup(word + 1, length - 2) : g_strndup(word, length);
}

static bool take_keyword(const char **text, const char *keyword)
{
    size_t length = strlen(keyword);

    if (word_length(*text) != length || strncmp(*text, keyword, length) != 0)
        return false;
    *text = skip_blanks(*text + length);
    return true;
}

/* All up to the first of the keywords, for the caller to free. */
static char *take_expression(const char **text, const char *const *keywords)
{
    const char *start = *text;

    while (**text) {
        g_autofree char *word = g_strndup(*text, word_length(*text));
        if (g_strv_contains(keywords, word))
            break;
        *text = skip_blanks(*text + strlen(word));
    }
    return g_strchomp(g_strndup(start, *text - start));
}

static bool read_function(Selected *selected, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_string_append_printf(names, " %s", functions[i].name);
        if (g_ascii_strcasecmp(name, functions[i].name) == 0)
            selected->function = functions[i].cell;
    }
    return selected->function || fail(error, "PRINTAS has no function %s; it has%s", name, names->str);
}

static bool read_width(Selected *selected, const char *text, GError **error)
{
    gint64 width = 0;

    if (!g_str_equal(text, "AUTO") && !g_ascii_string_to_signed(text, 10, -WIDTH_LIMIT, WIDTH_LIMIT, &width, NULL))
        return fail(error, "WIDTH needs AUTO or a number from -%d to %d, not \"%s\"", WIDTH_LIMIT, WIDTH_LIMIT, text);
    selected->width = (int)width;
    return true;
}

/* What a column's line has said so far, beyond its Selected. */
typedef struct {
    char *conversion;
    int alignment; /* -1 for left, 1 for right, 0 to follow the width's sign */
} Wishes;

static bool read_valued_option(Selected *selected, Wishes *wishes, const char *keyword, const char **text,
                               GError **error)
{
    if (!**text)
        return fail(error, "%s must be followed by its value", keyword);
    g_autofree char *value = take_word(text);
    if (g_str_equal(keyword, "PRINTAS"))
        return read_function(selected, value, error);
    if (g_str_equal(keyword, "WIDTH"))
        return read_width(selected, value, error);
    char **field = g_str_equal(keyword, "AS")   ? &selected->heading
                   : g_str_equal(keyword, "OR") ? &selected->mark
                                                : &wishes->conversion;
    g_free(*field);
    *field = g_steal_pointer(&value);
    return true;
}

/* FIT, NOSUFFIX and ALWAYS ask for what is done anyway. */
static bool read_option(Selected *selected, Wishes *wishes, const char **text, GError **error)
{
    g_autofree char *keyword = take_word(text);

    if (!g_strv_contains(column_keywords, keyword))
        return fail(error, "%s is not an option of a column", keyword);
    if (g_strv_contains((const char *[]){"AS", "PRINTF", "PRINTAS", "WIDTH", "OR", NULL}, keyword))
        return read_valued_option(selected, wishes, keyword, text, error);
    selected->truncates |= g_str_equal(keyword, "TRUNCATE");
    selected->abuts |= g_str_equal(keyword, "NOPREFIX");
    if (g_str_equal(keyword, "LEFT") || g_str_equal(keyword, "RIGHT"))
        wishes->alignment = *keyword == 'L' ? -1 : 1;
    return true;
}

static bool read_column(PrintFormat *format, const char *text, GError **error)
{
    g_autofree char *expression = take_expression(&text, column_keywords);
    Wishes wishes = {0};

    g_array_append_vals(format->selected, &(Selected){.heading = g_strdup(expression)}, 1);
    Selected *selected = &g_array_index(format->selected, Selected, format->selected->len - 1);
    bool is_read = true;
    while (is_read && *text)
        is_read = read_option(selected, &wishes, &text, error);
    g_autofree char *conversion = wishes.conversion;
    if (!is_read)
        return false;
    if (conversion && selected->function)
        return fail(error, "give a column PRINTF or PRINTAS, not both");
    selected->truncates &= selected->width != 0;
    selected->width = (wishes.alignment      ? wishes.alignment
                       : selected->width > 0 ? 1
                                             : -1) *
                      MAX(ABS(selected->width), 1);
    selected->field = field_new(conversion ? conversion : "%v", expression, error);
    return selected->field;
}

/* There is no summary anyway unless a SUMMARY line asks for one. */
static bool read_select(PrintFormat *format, const char *text, GError **error)
{
    while (*text) {
        g_autofree char *option = take_word(&text);
        bool is_bare = g_str_equal(option, "BARE");
        if (!g_strv_contains((const char *[]){"BARE", "NOTITLE", "NOHEADER", "NOSUMMARY", NULL}, option))
            return fail(error, "SELECT takes BARE, NOTITLE, NOHEADER and NOSUMMARY here, not %s", option);
        format->has_title &= !is_bare && !g_str_equal(option, "NOTITLE");
        format->has_headings &= !is_bare && !g_str_equal(option, "NOHEADER");
    }
    return true;
}

static bool read_key(GPtrArray *order, const char *text, GError **error)
{
    g_autofree char *expression = take_expression(&text, (const char *[]){"ASCENDING", "DESCENDING", NULL});

    take_keyword(&text, "ASCENDING");
    if (*text)
        return fail(error, "keys sort upwards only, so %s cannot follow one; negate a number instead", text);
    Expr *key = expr_parse(expression, SYNTAX_OLD, error);
    if (key)
        g_ptr_array_add(order, key);
    return key;
}

typedef struct {
    PrintFormat *format;
    Filter *filter;
    GPtrArray *order;
    enum { BEFORE_SELECT, IN_SELECT, IN_GROUP } part;
} Reading;

static bool read_line(Reading *reading, const char *line, GError **error)
{
    if (reading->part == BEFORE_SELECT) {
        reading->part = IN_SELECT;
        return take_keyword(&line, "SELECT") ? read_select(reading->format, line, error)
                                             : fail(error, "a print format begins with SELECT");
    }
    if (take_keyword(&line, "WHERE") || take_keyword(&line, "AND"))
        return filter_add_constraint(reading->filter, line, error);
    if (take_keyword(&line, "SUMMARY")) {
        reading->format->has_summary = !take_keyword(&line, "NONE");
        return !*line || g_str_equal(line, "STANDARD") || fail(error, "SUMMARY is STANDARD or NONE, not %s", line);
    }
    if (take_keyword(&line, "GROUP")) {
        take_keyword(&line, "BY");
        reading->part = IN_GROUP;
    }
    if (reading->part == IN_GROUP)
        return !*line || read_key(reading->order, line, error);
    return read_column(reading->format, line, error);
}

PrintFormat *print_format_read(const char *path, Filter *filter, GPtrArray *order, GError **error)
{
    g_autoptr(PrintFormat) format = g_new(PrintFormat, 1);
    g_autofree char *text = NULL;
    Reading reading = {format, filter, order, BEFORE_SELECT};

    *format = (PrintFormat){.selected = g_array_new(FALSE, FALSE, sizeof(Selected)),
                            .has_title = true,
                            .has_headings = true,
                            .columns = g_array_new(TRUE, TRUE, sizeof(Column))};
    g_array_set_clear_func(format->selected, clear_selected);
    if (!(text = text_from_file(path, error)))
        return NULL;
    char *rest = text;
    for (unsigned i = 0; rest; i++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (*line && *line != '#' && !read_line(&reading, line, error)) {
            error_locate(error, &(Origin){path, i + 1});
            return NULL;
        }
    }
    return format->selected->len || fail(error, "%s selects no column", path) ? g_steal_pointer(&format) : NULL;
}

/* Printing */

bool print_format_has_title(const PrintFormat *format)
{
    return format->has_title;
}

bool print_format_has_summary(const PrintFormat *format)
{
    return format->has_summary;
}

void print_format_begin(PrintFormat *format)
{
    for (guint i = 0; i < format->selected->len; i++) {
        const Selected *selected = &g_array_index(format->selected, Selected, i);
        Column pair[] = {{.heading = "", .width = i && !selected->abuts},
                         {.heading = selected->heading, .width = selected->width}};
        g_array_append_vals(format->columns, pair, G_N_ELEMENTS(pair));
    }
    format->grid = grid_new(&g_array_index(format->columns, Column, 0), "", 0);
    if (format->has_headings)
        grid_add_headings(format->grid);
}

/* A cell is given an attribute, so the value gets a name that no expression can have. */
static void append_value(GString *out, const Selected *selected, const Ad *ad)
{
    g_auto(Value) value = expr_eval(field_expression(selected->field), ad, NULL, NULL);

    if (selected->mark && value.type == VALUE_UNDEFINED) {
        g_string_append(out, selected->mark);
    } else if (selected->function) {
        g_autoptr(Ad) holder = ad_new(ad);
        Name name = name_intern("printed value");
        ad_set(holder, name, expr_new_value(&value));
        selected->function(out, holder, name);
    } else {
        field_print(out, selected->field, ad);
    }
}

void print_format_add(const Ad *ad, void *data)
{
    PrintFormat *format = data;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) value = g_string_new(NULL);

    for (guint i = 0; i < format->selected->len; i++) {
        const Selected *selected = &g_array_index(format->selected, Selected, i);
        GString *cell = g_string_new(NULL);
        append_value(g_string_truncate(value, 0), selected, ad);
        printable_append(cell, value->str, selected->truncates ? (size_t)ABS(selected->width) : SIZE_MAX);
        g_ptr_array_add(cells, NULL);
        g_ptr_array_add(cells, g_string_free(cell, FALSE));
    }
    grid_add(format->grid, (const char *const *)cells->pdata);
}

void print_format_end(PrintFormat *format)
{
    g_clear_pointer(&format->grid, grid_free);
}
