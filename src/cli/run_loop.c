#include "cli/run_loop.h"
#include "base/clock.h"
#include "base/printable.h"
#include "cli/interrupt.h"
#include "cli/job_bar.h"
#include "cli/live_lines.h"
#include "cli/pace.h"
#include "cli/run_outcomes.h"
#include "cli/run_removal.h"
#include "cli/run_wait.h"
#include "cli/terminal.h"
#include "client/feed.h"

#include <math.h>
#include <poll.h>

enum { FAILURES_ON_A_TERMINAL = 20 };

/* Seconds between looks at the jobs' files, which are a little rarer for each job, and between turns of the loop. */
static const double look_interval = 0.05, look_interval_per_job = 0.001, longest_turn = 0.5;
static const double seconds_between_draws = 0.1;

typedef struct {
    const RunOrder *order;
    RunOutput *output;
    RunOutcomes *outcomes;
    RunRemoval removal;
    RunWait wait;
    LiveLines progress;
    Pace pace;
    double next_draw;
    Feed *feed; /* NULL until the server has answered once */
    bool server_is_away;
    bool gives_up;
    GError *fault;      /* why no more can be printed */
    double next_look;   /* at the jobs' files */
    double last_moment; /* for removed jobs to stop; 0 while there are others */
} RunLoop;

static void loop_clear(RunLoop *loop)
{
    g_clear_pointer(&loop->feed, feed_free);
    g_clear_error(&loop->fault);
    run_wait_clear(&loop->wait);
    run_removal_clear(&loop->removal);
    run_outcomes_free(loop->outcomes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunLoop, loop_clear)

static void erase_progress(void *data)
{
    live_lines_erase(&((RunLoop *)data)->progress);
}

static void draw_progress(RunLoop *loop)
{
    if (!loop->order->items || !loop->feed || !terminal_draws(stderr))
        return;

    const int64_t *counts = feed_roster(loop->feed)->counts;
    JobBar bar = {.seconds_left = pace_seconds_left(&loop->pace, counts, clock_boot())};
    if (count_all(counts) < run_order_size(loop->order) || (loop->progress.is_drawn && clock_boot() < loop->next_draw))
        return;
    memcpy(bar.counts, counts, sizeof bar.counts);
    g_autofree char *line = job_bars_format(&bar, 1, stderr);
    live_lines_draw(&loop->progress, line);
    loop->next_draw = clock_boot() + seconds_between_draws;
}

static void print_lines(RunLoop *loop, const char *lines)
{
    erase_progress(loop);
    run_output_end_line(loop->output);
    fprintf(stderr, "kuntur run: %s", lines);
}

G_GNUC_PRINTF(2, 3) static void say(RunLoop *loop, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(NULL);
    va_list values;

    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    printable_append(line, text, SIZE_MAX);
    print_lines(loop, g_string_append_c(line, '\n')->str);
}

/* The jobs that an interruption takes from the queue may be very many, and have printed nothing. */
static void print_rest(RunLoop *loop, int proc, JobPhase phase)
{
    bool never_ran = loop->gives_up && phase == PHASE_REMOVED && !run_output_follows(loop->output, proc);

    if (!loop->fault && !never_ran)
        run_output_finish(loop->output, proc, &loop->fault);
}

static void on_phase(JobId job, JobPhase phase, const Ad *row, void *data)
{
    RunLoop *loop = data;

    if (job.proc >= run_order_size(loop->order))
        return;
    if (phase == PHASE_WAITING && run_output_follows(loop->output, job.proc))
        say(loop, "job %d.%d was stopped, and will start over", job.cluster, job.proc);
    if (phase == PHASE_RUNNING || phase == PHASE_HELD)
        run_output_follow(loop->output, job.proc);
    if (phase == PHASE_HELD)
        run_removal_add(&loop->removal, job, "by kuntur run, since it was held");
    if (phase == PHASE_HELD || phase_is_final(phase))
        run_outcomes_note(loop->outcomes, job.proc, phase, row);
    if (phase_is_final(phase))
        print_rest(loop, job.proc, phase);
}

static void note_server(RunLoop *loop, const char *trouble)
{
    if (trouble && !loop->server_is_away)
        say(loop, "waiting for the server: %s", trouble);
    if (trouble)
        loop->server_is_away = true;
    if (loop->server_is_away && !trouble && feed_is_current(loop->feed)) {
        loop->server_is_away = false;
        say(loop, "the server is back");
    }
}

static bool hear_server(RunLoop *loop, GError **error)
{
    g_autoptr(GError) trouble = NULL;

    if (!loop->feed) {
        g_autoptr(GArray) ids = ids_of_one((JobId){loop->order->cluster, WHOLE_CLUSTER});
        loop->feed = feed_open(&(Selection){.ids = ids}, on_phase, loop, &trouble);
    }
    if (loop->feed && !feed_read(loop->feed, error))
        return false;
    note_server(loop, trouble ? trouble->message : feed_trouble(loop->feed));
    return true;
}

static void give_up(RunLoop *loop, const char *reason)
{
    if (!loop->gives_up)
        run_removal_add(&loop->removal, (JobId){loop->order->cluster, WHOLE_CLUSTER}, reason);
    loop->gives_up = true;
}

static bool remove_unwanted(RunLoop *loop, GError **error)
{
    if (interrupt_count())
        give_up(loop, "by kuntur run, which was interrupted");
    if (loop->fault)
        give_up(loop, "by kuntur run, which could not pass on the output");
    return loop->server_is_away || run_removal_proceed(&loop->removal, error);
}

static void look_at_output(RunLoop *loop)
{
    if (loop->fault || clock_boot() < loop->next_look)
        return;
    run_output_print_news(loop->output, &loop->fault);
    loop->next_look = clock_boot() + look_interval + look_interval_per_job * run_output_count_followed(loop->output);
}

static void explain_wait(RunLoop *loop)
{
    if (loop->server_is_away || loop->gives_up)
        return;

    const int64_t *counts = feed_roster(loop->feed)->counts;
    g_autofree char *news = run_wait_news(&loop->wait, counts[PHASE_WAITING] && !counts[PHASE_RUNNING]);
    if (news)
        say(loop, "%s", news);
}

static bool has_emptied_queue(const RunLoop *loop)
{
    return loop->feed && feed_is_current(loop->feed) && !count_under_way(feed_roster(loop->feed)->counts);
}

/* A removed job is worth a short wait, for its last words and its files; its worker may be away for much longer. */
static bool is_over(RunLoop *loop)
{
    bool all_are_removed =
        run_removal_is_done(&loop->removal) && (loop->gives_up || !run_outcomes_count_open(loop->outcomes));

    if (all_are_removed && !loop->last_moment)
        loop->last_moment = clock_boot() + INTERRUPT_PATIENCE;
    return has_emptied_queue(loop) || interrupt_count() > 1 || (loop->last_moment && clock_boot() > loop->last_moment);
}

static void await_news(const RunLoop *loop)
{
    bool looks = !loop->fault && run_output_count_followed(loop->output);
    int timeout = (int)ceil(CLAMP(looks ? loop->next_look - clock_boot() : longest_turn, 0, longest_turn) * 1000);

    if (loop->feed && feed_timeout(loop->feed) >= 0)
        timeout = MIN(timeout, feed_timeout(loop->feed));
    poll(&(struct pollfd){loop->feed ? feed_fd(loop->feed) : -1, POLLIN, 0}, 1, timeout);
}

static bool follow(RunLoop *loop, GError **error)
{
    while (hear_server(loop, error) && remove_unwanted(loop, error)) {
        if (is_over(loop))
            return true;
        look_at_output(loop);
        explain_wait(loop);
        draw_progress(loop);
        if (loop->gives_up || !interrupt_count())
            await_news(loop);
    }
    give_up(loop, "by kuntur run, which could not follow it");
    run_removal_proceed(&loop->removal, NULL);
    return false;
}

/* Of the jobs whose end has not been told: those that are slow to stop, and those that the pool has forgotten. */
static void print_remains(RunLoop *loop)
{
    bool pool_has_forgotten = !loop->gives_up && run_outcomes_count_open(loop->outcomes);

    for (int proc = 0; proc < run_order_size(loop->order) && !loop->fault && interrupt_count() < 2; proc++) {
        if (pool_has_forgotten || run_output_follows(loop->output, proc))
            run_output_finish(loop->output, proc, &loop->fault);
    }
}

static int conclude(RunLoop *loop, GError **error)
{
    if (loop->fault && !interrupt_count())
        g_propagate_error(error, g_steal_pointer(&loop->fault));
    if (*error || interrupt_count())
        return EXIT_NO_STATUS;

    g_autofree char *report =
        run_outcomes_report(loop->outcomes, terminal_draws(stderr) ? FAILURES_ON_A_TERMINAL : INT_MAX);
    if (*report)
        print_lines(loop, report);
    return run_outcomes_exit_status(loop->outcomes);
}

int run_loop_attend(const RunOrder *order, RunOutput *output, bool is_forewarned, GError **error)
{
    g_auto(RunLoop) loop = {order,
                            output,
                            run_outcomes_new(order),
                            run_removal_new(),
                            .wait = {order->cluster, .is_known = is_forewarned},
                            .progress = {.stream = stderr}};

    run_output_on_print(output, erase_progress, &loop);
    bool has_followed = follow(&loop, error);
    print_remains(&loop);
    erase_progress(&loop);
    if (!run_removal_is_done(&loop.removal) && !has_emptied_queue(&loop))
        say(&loop, "the server could not be told to stop; when it can, run `kuntur rm %d`", order->cluster);
    return has_followed ? conclude(&loop, error) : EXIT_NO_STATUS;
}
