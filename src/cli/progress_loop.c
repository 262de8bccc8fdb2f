#include "cli/progress_loop.h"
#include "base/clock.h"
#include "cli/interrupt.h"
#include "cli/pause.h"
#include "cli/troubles.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_BARS = 0.1, SECONDS_BETWEEN_LINES = 1, SECONDS_BETWEEN_TICKS = 1;

/* What a server gets for its first answer when the timeout is shorter. */
static const double FIRST_LOOK_SECONDS = 10;

typedef struct {
    const ProgressLoop *loop;
    Board *board;
    BoardView view;
    Troubles troubles;
    bool has_looked; /* the board has been current */
    bool has_news;   /* since it was last shown */
    bool misses_server;
    double began, shown_at;
} Watcher;

static double deadline_of(const Watcher *watcher)
{
    return watcher->began + fmax(watcher->loop->timeout, watcher->has_looked ? 0 : FIRST_LOOK_SECONDS);
}

static double next_showing(const Watcher *watcher)
{
    if (!watcher->has_looked)
        return INFINITY;
    if (watcher->view.form == VIEW_BARS)
        return watcher->shown_at + (watcher->has_news ? SECONDS_BETWEEN_BARS : SECONDS_BETWEEN_TICKS);
    return watcher->has_news ? watcher->shown_at + SECONDS_BETWEEN_LINES : INFINITY;
}

/* A pipe whose reader has gone ends the command now, as it would at the next line. */
static void sleep_until_news(Watcher *watcher)
{
    struct pollfd sources[BOARD_SOCKETS + 1] = {[BOARD_SOCKETS].fd =
                                                    watcher->view.form == VIEW_NOTHING ? -1 : STDOUT_FILENO};
    int timeout = board_prepare_poll(watcher->board, sources);
    double seconds = fmin(next_showing(watcher), deadline_of(watcher)) - clock_boot();
    int milliseconds = (int)CLAMP(ceil(seconds * 1000), 0, timeout < 0 ? INT_MAX : timeout);
    bool is_tick = poll(sources, G_N_ELEMENTS(sources), milliseconds) == 0 && watcher->view.form == VIEW_BARS;

    watcher->has_news |= !is_tick;
    if (!sources[BOARD_SOCKETS].revents)
        return;
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
}

static void say(Watcher *watcher, const char *text)
{
    if (!*text || watcher->view.form == VIEW_NOTHING)
        return;
    live_lines_erase(&watcher->view.lines);
    fputs(text, stderr);
    watcher->has_news = true;
}

static void tell_troubles(Watcher *watcher, bool is_last)
{
    g_autofree char *lines = troubles_take(&watcher->troubles, is_last);

    say(watcher, lines);
}

static void tell_of_server(Watcher *watcher)
{
    bool is_away = feed_trouble(board_feed(watcher->board));

    if (is_away && !watcher->misses_server)
        say(watcher, "The server is away; waiting for it.\n");
    if (watcher->misses_server && board_is_current(watcher->board))
        say(watcher, "The server is back.\n");
    watcher->misses_server = is_away || (watcher->misses_server && !board_is_current(watcher->board));
}

static bool check_ids(const Watcher *watcher, GError **error)
{
    const GArray *ids = watcher->loop->selection.ids;

    for (guint i = 0; ids && i < ids->len; i++) {
        JobId id = g_array_index(ids, JobId, i);
        if (roster_knows(feed_roster(board_feed(watcher->board)), id))
            continue;
        if (id.proc == WHOLE_CLUSTER)
            return fail(error, "there is no cluster %d in the queue or the history", id.cluster);
        return fail(error, "there is no job %d.%d in the queue or the history", id.cluster, id.proc);
    }
    return true;
}

static bool take_news(Watcher *watcher, GError **error)
{
    if (!board_read(watcher->board, error))
        return false;
    tell_of_server(watcher);
    if (watcher->has_looked || !board_is_current(watcher->board))
        return true;
    watcher->has_looked = check_ids(watcher, error);
    return watcher->has_looked;
}

static int follow(Watcher *watcher, GError **error)
{
    const ProgressLoop *loop = watcher->loop;

    while (!interrupt_count() && take_news(watcher, error)) {
        int status = board_is_current(watcher->board) ? loop->judge(watcher->board, loop->data) : PROGRESS_GOES_ON;
        if (status != PROGRESS_GOES_ON)
            return status;
        if (clock_boot() >= deadline_of(watcher)) {
            fail(error, watcher->has_looked ? "the time ran out" : "the time ran out before the server had answered");
            return PROGRESS_TIMED_OUT;
        }
        if (clock_boot() >= next_showing(watcher)) {
            tell_troubles(watcher, false);
            board_view_show(&watcher->view, watcher->board);
            watcher->shown_at = clock_boot();
            watcher->has_news = false;
        }
        sleep_until_news(watcher);
        if (pause_is_due()) {
            live_lines_erase(&watcher->view.lines);
            pause_obey();
        }
    }
    return EXIT_FAILURE;
}

int progress_loop_run(const ProgressLoop *loop, GError **error)
{
    Watcher watcher = {loop, .has_news = true, .began = clock_boot(), .shown_at = -INFINITY};
    g_autoptr(Board) board =
        board_open(&loop->selection, loop->tells_trouble ? troubles_note : NULL, &watcher.troubles, error);

    if (!board)
        return EXIT_FAILURE;
    watcher.board = board;
    watcher.view = board_view_new(loop->form);
    watcher.troubles = troubles_new();
    if (watcher.view.form == VIEW_BARS) {
        interrupt_catch();
        pause_catch();
    }

    int status = follow(&watcher, error);
    if (watcher.has_looked && board_rows(board)->len) {
        tell_troubles(&watcher, true);
        board_view_finish(&watcher.view, board);
    }
    board_view_clear(&watcher.view);
    troubles_clear(&watcher.troubles);
    interrupt_obey();
    return status;
}
