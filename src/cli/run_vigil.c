#include "cli/run_vigil.h"
#include "base/clock.h"
#include "base/printable.h"
#include "cli/interrupt.h"
#include "cli/job_bar.h"
#include "cli/live_lines.h"
#include "cli/pace.h"
#include "cli/run_fates.h"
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
    RunFates *fates;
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
} Vigil;

static void vigil_clear(Vigil *vigil)
{
    g_clear_pointer(&vigil->feed, feed_free);
    g_clear_error(&vigil->fault);
    run_wait_clear(&vigil->wait);
    run_removal_clear(&vigil->removal);
    run_fates_free(vigil->fates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vigil, vigil_clear)

static void erase_progress(void *data)
{
    live_lines_erase(&((Vigil *)data)->progress);
}

static void draw_progress(Vigil *vigil)
{
    if (!vigil->order->items || !vigil->feed || !terminal_draws(stderr))
        return;

    const int64_t *counts = feed_roster(vigil->feed)->counts;
    JobBar bar = {.seconds_left = pace_seconds_left(&vigil->pace, counts, clock_boot())};
    if (count_all(counts) < run_order_size(vigil->order) ||
        (vigil->progress.is_drawn && clock_boot() < vigil->next_draw))
        return;
    memcpy(bar.counts, counts, sizeof bar.counts);
    g_autofree char *line = job_bars_format(&bar, 1, stderr);
    live_lines_draw(&vigil->progress, line);
    vigil->next_draw = clock_boot() + seconds_between_draws;
}

static void print_lines(Vigil *vigil, const char *lines)
{
    erase_progress(vigil);
    run_output_end_line(vigil->output);
    fprintf(stderr, "kuntur run: %s", lines);
}

G_GNUC_PRINTF(2, 3) static void say(Vigil *vigil, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(NULL);
    va_list values;

    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    printable_append(line, text, SIZE_MAX);
    print_lines(vigil, g_string_append_c(line, '\n')->str);
}

/* The jobs that an interruption takes from the queue may be very many, and have printed nothing. */
static void print_rest(Vigil *vigil, int proc, JobPhase phase)
{
    bool never_ran = vigil->gives_up && phase == PHASE_REMOVED && !run_output_follows(vigil->output, proc);

    if (!vigil->fault && !never_ran)
        run_output_finish(vigil->output, proc, &vigil->fault);
}

static void on_phase(JobId job, JobPhase phase, const Ad *row, void *data)
{
    Vigil *vigil = data;

    if (job.proc >= run_order_size(vigil->order))
        return;
    if (phase == PHASE_WAITING && run_output_follows(vigil->output, job.proc))
        say(vigil, "job %d.%d was stopped, and will start over", job.cluster, job.proc);
    if (phase == PHASE_RUNNING || phase == PHASE_HELD)
        run_output_follow(vigil->output, job.proc);
    if (phase == PHASE_HELD)
        run_removal_add(&vigil->removal, job, "by kuntur run, since it was held");
    if (phase == PHASE_HELD || phase_is_final(phase))
        run_fates_note(vigil->fates, job.proc, phase, row);
    if (phase_is_final(phase))
        print_rest(vigil, job.proc, phase);
}

static void note_server(Vigil *vigil, const char *trouble)
{
    if (trouble && !vigil->server_is_away)
        say(vigil, "waiting for the server: %s", trouble);
    if (trouble)
        vigil->server_is_away = true;
    if (vigil->server_is_away && !trouble && feed_is_current(vigil->feed)) {
        vigil->server_is_away = false;
        say(vigil, "the server is back");
    }
}

static bool hear_server(Vigil *vigil, GError **error)
{
    g_autoptr(GError) trouble = NULL;

    if (!vigil->feed) {
        g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
        g_array_append_vals(ids, &(JobId){vigil->order->cluster, WHOLE_CLUSTER}, 1);
        vigil->feed = feed_open(&(Selection){.ids = ids}, on_phase, vigil, &trouble);
    }
    if (vigil->feed && !feed_read(vigil->feed, error))
        return false;
    note_server(vigil, trouble ? trouble->message : feed_trouble(vigil->feed));
    return true;
}

static void give_up(Vigil *vigil, const char *reason)
{
    if (!vigil->gives_up)
        run_removal_add(&vigil->removal, (JobId){vigil->order->cluster, WHOLE_CLUSTER}, reason);
    vigil->gives_up = true;
}

static bool remove_unwanted(Vigil *vigil, GError **error)
{
    if (interrupt_count())
        give_up(vigil, "by kuntur run, which was interrupted");
    if (vigil->fault)
        give_up(vigil, "by kuntur run, which could not pass on the output");
    return vigil->server_is_away || run_removal_proceed(&vigil->removal, error);
}

static void look_at_output(Vigil *vigil)
{
    if (vigil->fault || clock_boot() < vigil->next_look)
        return;
    run_output_print_news(vigil->output, &vigil->fault);
    vigil->next_look = clock_boot() + look_interval + look_interval_per_job * run_output_count_followed(vigil->output);
}

static void explain_wait(Vigil *vigil)
{
    if (vigil->server_is_away || vigil->gives_up)
        return;

    const int64_t *counts = feed_roster(vigil->feed)->counts;
    g_autofree char *news = run_wait_news(&vigil->wait, counts[PHASE_WAITING] && !counts[PHASE_RUNNING]);
    if (news)
        say(vigil, "%s", news);
}

static bool has_emptied_queue(const Vigil *vigil)
{
    return vigil->feed && feed_is_current(vigil->feed) && !count_under_way(feed_roster(vigil->feed)->counts);
}

/* A removed job is worth a short wait, for its last words and its files; its worker may be away for much longer. */
static bool is_over(Vigil *vigil)
{
    bool all_are_removed =
        run_removal_is_done(&vigil->removal) && (vigil->gives_up || !run_fates_count_open(vigil->fates));

    if (all_are_removed && !vigil->last_moment)
        vigil->last_moment = clock_boot() + INTERRUPT_PATIENCE;
    return has_emptied_queue(vigil) || interrupt_count() > 1 ||
           (vigil->last_moment && clock_boot() > vigil->last_moment);
}

static void await_news(const Vigil *vigil)
{
    bool looks = !vigil->fault && run_output_count_followed(vigil->output);
    int timeout = (int)ceil(CLAMP(looks ? vigil->next_look - clock_boot() : longest_turn, 0, longest_turn) * 1000);

    if (vigil->feed && feed_timeout(vigil->feed) >= 0)
        timeout = MIN(timeout, feed_timeout(vigil->feed));
    poll(&(struct pollfd){vigil->feed ? feed_fd(vigil->feed) : -1, POLLIN, 0}, 1, timeout);
}

static bool follow(Vigil *vigil, GError **error)
{
    while (hear_server(vigil, error) && remove_unwanted(vigil, error)) {
        if (is_over(vigil))
            return true;
        look_at_output(vigil);
        explain_wait(vigil);
        draw_progress(vigil);
        if (vigil->gives_up || !interrupt_count())
            await_news(vigil);
    }
    give_up(vigil, "by kuntur run, which could not follow it");
    run_removal_proceed(&vigil->removal, NULL);
    return false;
}

/* Of the jobs whose end has not been told: those that are slow to stop, and those that the pool has forgotten. */
static void print_remains(Vigil *vigil)
{
    bool pool_has_forgotten = !vigil->gives_up && run_fates_count_open(vigil->fates);

    for (int proc = 0; proc < run_order_size(vigil->order) && !vigil->fault && interrupt_count() < 2; proc++) {
        if (pool_has_forgotten || run_output_follows(vigil->output, proc))
            run_output_finish(vigil->output, proc, &vigil->fault);
    }
}

static int conclude(Vigil *vigil, GError **error)
{
    if (vigil->fault && !interrupt_count())
        g_propagate_error(error, g_steal_pointer(&vigil->fault));
    if (*error || interrupt_count())
        return EXIT_NO_STATUS;

    g_autofree char *report = run_fates_report(vigil->fates, terminal_draws(stderr) ? FAILURES_ON_A_TERMINAL : INT_MAX);
    if (*report)
        print_lines(vigil, report);
    return run_fates_exit_status(vigil->fates);
}

int run_vigil_keep(const RunOrder *order, RunOutput *output, bool is_forewarned, GError **error)
{
    g_auto(Vigil) vigil = {order,
                           output,
                           run_fates_new(order),
                           run_removal_new(),
                           .wait = {order->cluster, .is_known = is_forewarned},
                           .progress = {.stream = stderr}};

    run_output_on_print(output, erase_progress, &vigil);
    bool has_followed = follow(&vigil, error);
    print_remains(&vigil);
    erase_progress(&vigil);
    if (!run_removal_is_done(&vigil.removal) && !has_emptied_queue(&vigil))
        say(&vigil, "the server could not be told to stop; when it can, run `kuntur rm %d`", order->cluster);
    return has_followed ? conclude(&vigil, error) : EXIT_NO_STATUS;
}
