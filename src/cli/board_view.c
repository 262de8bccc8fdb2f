#include "cli/board_view.h"
#include "base/printable.h"
#include "cli/terminal.h"

#include <jansson.h>
#include <math.h>

/* For the total, the count of rows left out, and the command line above. */
enum { SPARE_LINES = 3 };

BoardView board_view_new(ViewForm form)
{
    return (BoardView){form == VIEW_BARS && !terminal_draws(stdout) ? VIEW_WORDS : form,
                       {.stream = stdout},
                       g_array_new(FALSE, TRUE, sizeof(JobBar))};
}

void board_view_clear(BoardView *view)
{
    live_lines_erase(&view->lines);
    g_array_unref(view->printed);
}

JobBar board_total(const GPtrArray *rows)
{
    JobBar total = {.label = "Total"};

    for (guint i = 0; i < rows->len; i++) {
        const JobBar *bar = &((const BoardRow *)rows->pdata[i])->bar;
        bool will_run = bar->counts[PHASE_RUNNING] || bar->counts[PHASE_WAITING];
        for (int phase = 0; phase < PHASES; phase++)
            total.counts[phase] += bar->counts[phase];
        if (will_run && (isnan(bar->seconds_left) || bar->seconds_left > total.seconds_left))
            total.seconds_left = bar->seconds_left;
    }
    return total;
}

/* Bars */

/* Rows that do not all fit give way in this order, the latest first. */
typedef enum { RANK_ENDED, RANK_WAITING, RANK_RUNNING, RANK_HELD, RANKS } Rank;

static Rank rank_of(const BoardRow *row)
{
    const int64_t *counts = row->bar.counts;

    if (counts[PHASE_HELD])
        return RANK_HELD;
    return counts[PHASE_RUNNING] ? RANK_RUNNING : counts[PHASE_WAITING] ? RANK_WAITING : RANK_ENDED;
}

static GArray *choose_bars(const GPtrArray *rows, guint room)
{
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(JobBar));
    guint places[RANKS] = {0};

    for (guint i = 0; i < rows->len; i++)
        places[rank_of(rows->pdata[i])]++;
    for (int rank = RANKS - 1; rank >= 0; rank--) {
        places[rank] = MIN(places[rank], room);
        room -= places[rank];
    }
    for (guint i = 0; i < rows->len; i++) {
        const BoardRow *row = rows->pdata[i];
        if (places[rank_of(row)]) {
            places[rank_of(row)]--;
            g_array_append_val(bars, row->bar);
        }
    }
    return bars;
}

static char *format_bars(Board *board, guint room)
{
    const GPtrArray *rows = board_rows(board);
    g_autoptr(GArray) bars = choose_bars(rows, room);
    guint left_out = rows->len - bars->len;
    JobBar total = board_total(rows);

    if (rows->len != 1)
        g_array_append_val(bars, total);

    g_autofree char *text = job_bars_format((const JobBar *)(void *)bars->data, bars->len, stdout);
    return left_out ? g_strdup_printf("%s%u more rows are in the total.\n", text, left_out) : g_steal_pointer(&text);
}

static void draw_bars(BoardView *view, Board *board)
{
    g_autofree char *bars = format_bars(board, MAX(terminal_size(stdout).rows - SPARE_LINES, 1));

    live_lines_draw(&view->lines, bars);
}

/* Lines */

static void print_words(const BoardRow *row)
{
    g_autoptr(GString) label = g_string_new(NULL);
    g_autofree char *words = job_bar_words(&row->bar);

    printable_append(label, row->bar.label, SIZE_MAX);
    printf("%s: %s\n", label->str, words);
}

static void print_json(const BoardRow *row)
{
    static const char *const keys[PHASES] = {
        [PHASE_UNSEEN] = "not_run", [PHASE_WAITING] = "waiting", [PHASE_RUNNING] = "running", [PHASE_HELD] = "held",
        [PHASE_SUCCEEDED] = "done", [PHASE_FAILED] = "failed",   [PHASE_REMOVED] = "removed", [PHASE_LOST] = "unknown",
    };
    g_autofree char *name = g_utf8_make_valid(row->name, -1), *owner = g_utf8_make_valid(row->owner, -1);
    double left = row->bar.seconds_left;
    json_auto_t *object = json_pack("{s:s, s:s, s:i, s:b, s:I}", "batch", name, "owner", owner, "cluster", row->cluster,
                                    "dag", row->is_dag, "total", (json_int_t)count_all(row->bar.counts));

    for (int phase = 0; phase < PHASES; phase++)
        json_object_set_new(object, keys[phase], json_integer(row->bar.counts[phase]));
    json_object_set_new(object, "seconds_left", isnan(left) ? json_null() : json_integer((json_int_t)ceil(left)));
    json_dumpf(object, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
}

static void print_changes(BoardView *view, Board *board)
{
    const GPtrArray *rows = board_rows(board);

    g_array_set_size(view->printed, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        const BoardRow *row = rows->pdata[i];
        JobBar *printed = &g_array_index(view->printed, JobBar, i);
        if (memcmp(printed->counts, row->bar.counts, sizeof printed->counts) != 0)
            (view->form == VIEW_JSON ? print_json : print_words)(row);
        *printed = row->bar;
    }
    fflush(stdout);
}

void board_view_show(BoardView *view, Board *board)
{
    if (view->form == VIEW_BARS)
        draw_bars(view, board);
    else if (view->form != VIEW_NOTHING)
        print_changes(view, board);
}

void board_view_finish(BoardView *view, Board *board)
{
    if (view->form != VIEW_BARS) {
        board_view_show(view, board);
        return;
    }

    g_autofree char *bars = format_bars(board, G_MAXUINT);
    live_lines_erase(&view->lines);
    fputs(bars, stdout);
    fflush(stdout);
}
