#include "cli/watch_q_page.h"
#include "base/printable.h"
#include "cli/columns.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <math.h>

#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define BRIGHT_YELLOW "\033[93m"
#define BRIGHT_WHITE "\033[97m"
#define PLAIN "\033[0m"

enum { WIDEST_BAR = 79, NARROWEST_ROW_BAR = 11 };

/* Between the title and the total there is one for each state. */
enum { COLUMN_TITLE, COLUMN_STATES, COLUMN_TOTAL = COLUMN_STATES + LOGGED_STATES, COLUMN_IDS, COLUMNS };

typedef struct {
    const PageStyle *style;
    int width;
    GString *text;
} Page;

static void append_inked(const Page *page, const char *ink, const char *text)
{
    g_string_append_printf(page->text, "%s%s%s", page->style->coloured ? ink : "", text,
                           page->style->coloured ? PLAIN : "");
}

/* What is left after rounding down goes to the first of the longest parts. */
static void append_bar(const Page *page, const PageRow *row, int room)
{
    static const struct {
        LoggedState state;
        char cell;
        const char *ink;
    } parts[LOGGED_STATES] = {{LOGGED_IDLE, '-', BRIGHT_YELLOW}, {LOGGED_RUNNING, '=', CYAN},
                              {LOGGED_DONE, '#', GREEN},         {LOGGED_HELD, '!', RED},
                              {LOGGED_SUSPENDED, '!', RED},      {LOGGED_REMOVED, '!', RED}};
    int width = CLAMP(room, 2, WIDEST_BAR) - 2, rest = width, cells[LOGGED_STATES], longest = 0;

    for (int i = 0; i < LOGGED_STATES; i++) {
        cells[i] = (int)(width * row->counts[parts[i].state] / MAX(row->total, 1));
        rest -= cells[i];
        longest = cells[i] > cells[longest] ? i : longest;
    }
    cells[longest] += rest;
    g_string_append_c(page->text, '[');
    for (int i = 0; i < LOGGED_STATES; i++) {
        g_autofree char *run = g_strnfill(cells[i], parts[i].cell);
        append_inked(page, parts[i].ink, run);
    }
    g_string_append_c(page->text, ']');
}

/* The table */

static char *format_cell(const PageRow *row, int column)
{
    GString *cell = g_string_new(NULL);
    int64_t active = logged_count_active(row->counts);

    if (column == COLUMN_TITLE) {
        printable_append(cell, row->title, SIZE_MAX);
    } else if (column < COLUMN_IDS) {
        int64_t count = column == COLUMN_TOTAL ? row->total : row->counts[column - COLUMN_STATES];
        g_string_printf(cell, count ? "%" PRId64 : "-", count);
    } else if (active) {
        g_string_printf(cell, "%d.%d", row->first_active.cluster, row->first_active.proc);
        if (active > 1)
            g_string_append_printf(cell, "%s%d.%d", active > 2 ? " ... " : ", ", row->last_active.cluster,
                                   row->last_active.proc);
    }
    return g_string_free(g_string_append_c(cell, ' '), FALSE);
}

static const char *heading_of(const Page *page, int column)
{
    static const char *const headings[COLUMNS] = {NULL,  "REMOVED", "HELD",  "SUSPENDED", "IDLE",
                                                  "RUN", "DONE",    "TOTAL", "JOB_IDS"};

    return column == COLUMN_TITLE ? page->style->heading : headings[column];
}

/* 0 for a column that is left out. */
static int measure_column(const Page *page, const GPtrArray *rows, int column)
{
    int width = (int)strlen(heading_of(page, column));
    bool is_optional = column > COLUMN_TITLE && column < COLUMN_STATES + LOGGED_IDLE;
    bool is_shown = column == COLUMN_IDS ? rows->len > 0 : !is_optional;

    for (guint i = 0; i < rows->len; i++) {
        const PageRow *row = rows->pdata[i];
        g_autofree char *cell = format_cell(row, column);
        width = MAX(width, (int)g_utf8_strlen(cell, -1));
        is_shown |= is_optional && row->counts[column - COLUMN_STATES];
    }
    return is_shown ? width : 0;
}

/* With no row, the headings. */
static char *format_line(const Page *page, const PageRow *row, const int widths[COLUMNS])
{
    GString *line = g_string_new(NULL);

    for (int column = 0; column < COLUMNS; column++) {
        g_autofree char *cell = row ? format_cell(row, column) : g_strdup(heading_of(page, column));
        int padding = widths[column] - (int)g_utf8_strlen(cell, -1);
        bool is_number = column != COLUMN_TITLE && column != COLUMN_IDS;
        if (widths[column])
            g_string_append_printf(line, "%s%*s%s%*s", column ? "  " : "", is_number ? padding : 0, "", cell,
                                   is_number ? 0 : padding, "");
    }
    return g_string_free(line, FALSE);
}

static const char *ink_of(const PageRow *row)
{
    if (row->counts[LOGGED_HELD])
        return RED;
    if (row->counts[LOGGED_DONE] == row->total)
        return GREEN;
    return row->counts[LOGGED_RUNNING] ? CYAN : row->counts[LOGGED_IDLE] ? YELLOW : BRIGHT_WHITE;
}

static void append_row(const Page *page, const PageRow *row, const int widths[COLUMNS])
{
    g_autofree char *line = format_line(page, row, widths);
    g_autoptr(GString) fitted = g_string_new(NULL);
    int room = page->width - columns_append(fitted, line, page->width);

    append_inked(page, ink_of(row), fitted->str);
    if (page->style->row_bars && room >= NARROWEST_ROW_BAR)
        append_bar(page, row, room);
    g_string_append_c(page->text, '\n');
}

static void append_table(const Page *page, const GPtrArray *rows)
{
    int widths[COLUMNS];

    for (int column = 0; column < COLUMNS; column++)
        widths[column] = measure_column(page, rows, column);

    g_autofree char *headings = format_line(page, NULL, widths);
    g_string_append_printf(page->text, "%s\n", g_strchomp(headings));
    for (guint i = 0; i < rows->len; i++)
        append_row(page, rows->pdata[i], widths);
}

/* The summary */

static char *format_summary(const PageRow *sum, bool in_percent, int letters)
{
    static const struct {
        LoggedState state;
        const char *word;
    } parts[LOGGED_STATES] = {{LOGGED_DONE, "completed"}, {LOGGED_REMOVED, "removed"},
                              {LOGGED_IDLE, "idle"},      {LOGGED_RUNNING, "running"},
                              {LOGGED_HELD, "held"},      {LOGGED_SUSPENDED, "suspended"}};
    GString *line = g_string_new(NULL);
    const char *comma = "";

    g_string_printf(line, "Total: %" PRId64 " jobs; ", sum->total);
    for (int i = 0; i < LOGGED_STATES; i++) {
        int64_t count = sum->counts[parts[i].state];
        if (in_percent)
            g_string_append_printf(line, "%s%.0f%% %s", comma, 100.0 * (double)count / (double)MAX(sum->total, 1),
                                   parts[i].word);
        else if (count)
            g_string_append_printf(line, "%s%" PRId64 " %.*s", comma, count, letters, parts[i].word);
        comma = in_percent || count ? ", " : comma;
    }
    return g_string_free(line, FALSE);
}

/* Its words are cut until it fits. */
static void append_summary(const Page *page, const PageRow *sum)
{
    for (int letters = (int)strlen("completed");; letters--) {
        g_autofree char *line = format_summary(sum, page->style->in_percent, letters);
        if ((int)strlen(line) <= page->width || letters == 2) {
            g_string_append_printf(page->text, "%s\n", line);
            return;
        }
    }
}

/* The page */

static int size_from(const char *variable, int measured)
{
    gint64 size;

    return g_ascii_string_to_signed(g_getenv(variable) ?: "", 10, 1, INT_MAX, &size, NULL) ? (int)size : measured;
}

static void fit_height(GString *text, int height)
{
    size_t kept = 0;
    int count = 0;

    for (const char *end = text->str; (end = strchr(end, '\n')); end++) {
        if (++count <= height - 3)
            kept = end + 1 - text->str;
    }
    if (count > height)
        g_string_append(g_string_truncate(text, kept), "Insufficient terminal height to display full output!\n");
    else
        g_string_truncate(text, text->len - (count > 0)); /* the blank line after the last part */
}

char *watch_q_page(const GPtrArray *rows, const PageRow *sum, const PageStyle *style, const char *now)
{
    static const char total_label[] = "Total Progress: ";
    const Page page = {style, size_from("COLUMNS", terminal_size(stdout).columns), g_string_new(NULL)};

    if (style->table) {
        append_table(&page, rows);
        g_string_append_c(page.text, '\n');
    }
    if (style->total_bar) {
        g_string_append(page.text, total_label);
        append_bar(&page, sum, page.width - (int)strlen(total_label));
        g_string_append(page.text, "\n\n");
    }
    if (style->summary) {
        append_summary(&page, sum);
        g_string_append_c(page.text, '\n');
    }
    if (style->updated_at)
        g_string_append_printf(page.text, "Updated at %s\n\n", now);
    fit_height(page.text, size_from("LINES", terminal_size(stdout).rows));
    return g_string_free(page.text, FALSE);
}
