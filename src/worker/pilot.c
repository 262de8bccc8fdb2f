#include "worker/pilot.h"
#include "base/clock.h"
#include "base/log.h"
#include "glidein/posting.h"

#include <math.h>
#include <signal.h>

/* Seconds. The patience is with a server that does not answer, for a worker that has nothing to give it. */
static const double SUSPENSE = 0.25, WARINESS = 2, LEAST_PATIENCE = 5, MOST_PATIENCE = 120;

typedef struct {
    Pilot *pilot;
    int64_t run;
    RunEnd end;
    struct event *timer;
} Suspect;

struct Pilot {
    struct event_base *loop;
    PilotEnded *ended;
    void *owner;
    const char *kind;
    int64_t retirement; /* since the epoch; the times below are on clock_boot */
    double idle_limit, longest_lease;
    double leave_time, used_time, joined_time, woken_time;
    bool said_farewell, was_signalled;
    GHashTable *suspects; /* a set; owns them */
};

static int64_t read_number(const char *variable, int64_t fallback)
{
    const char *text = g_getenv(variable);

    g_ascii_string_to_signed(text ? text : "", 10, 1, INT64_MAX / 2, &fallback, NULL);
    return fallback;
}

static void free_suspect(void *suspect)
{
    event_free(((Suspect *)suspect)->timer);
    g_free(suspect);
}

/* Since its release 23.02 Slurm tells the true end, which a prolog or --time-min may have brought forward. */
Pilot *pilot_begin(struct event_base *loop, PilotEnded *ended, void *owner)
{
    int64_t now = (int64_t)clock_wall(), limit = read_number(POSTING_TIME, 0);
    int64_t end = read_number("SLURM_JOB_END_TIME", now + limit);

    if (!g_getenv(POSTING_KIND) || !limit)
        return NULL;

    Pilot *pilot = g_new(Pilot, 1);
    *pilot = (Pilot){loop,
                     ended,
                     owner,
                     g_getenv(POSTING_KIND),
                     .retirement = MIN(end, now + limit) - posting_margin(limit),
                     .idle_limit = (double)read_number(POSTING_IDLE, limit),
                     .woken_time = -INFINITY,
                     .suspects = g_hash_table_new_full(NULL, NULL, free_suspect, NULL)};
    pilot->used_time = pilot->joined_time = clock_boot();
    pilot->leave_time = clock_boot() + (double)(pilot->retirement - now);
    return pilot;
}

void pilot_free(Pilot *pilot)
{
    g_hash_table_unref(pilot->suspects);
    g_free(pilot);
}

void pilot_stamp(const Pilot *pilot, Ad *machine)
{
    posting_stamp(machine, pilot->kind, expr_new_int(pilot->retirement));
}

void pilot_note_start(Pilot *pilot, double lease)
{
    pilot->longest_lease = fmax(pilot->longest_lease, lease);
}

void pilot_note_signal(Pilot *pilot, int number)
{
    if (number == SIGCONT)
        pilot->woken_time = clock_boot();
    else
        pilot->was_signalled = true;
}

static bool is_pending(int number)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

static bool was_signalled(const Pilot *pilot)
{
    return pilot->was_signalled || is_pending(SIGTERM);
}

static bool ended_by_itself(const RunEnd *end)
{
    return end->outcome == RUN_EXITED || end->outcome == RUN_KILLED;
}

static void pass_on(Pilot *pilot, int64_t run, RunEnd end)
{
    if (ended_by_itself(&end) && was_signalled(pilot)) {
        end.outcome = RUN_EVICTED;
        end.code = 0;
        end.message = "Slurm ended the allocation of the job's worker";
    }
    pilot->used_time = clock_boot();
    pilot->ended(pilot->owner, run, &end);
}

static void on_suspense_over(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Suspect *suspect = data;

    pass_on(suspect->pilot, suspect->run, suspect->end);
    g_hash_table_remove(suspect->pilot->suspects, suspect);
}

/* Slurm wakes every process of an allocation before it cancels any. Without that warning only a failure waits, so short
 * jobs that succeed lose no time. */
void pilot_take_end(Pilot *pilot, int64_t run, const RunEnd *end)
{
    bool is_wary = clock_boot() < pilot->woken_time + WARINESS || is_pending(SIGCONT);

    if (!ended_by_itself(end) || (end->code == 0 && !is_wary) || was_signalled(pilot)) {
        pass_on(pilot, run, *end);
        return;
    }

    Suspect *suspect = g_new(Suspect, 1);
    *suspect = (Suspect){pilot, run, *end, evtimer_new(pilot->loop, on_suspense_over, suspect)};
    suspect->end.message = NULL;
    g_hash_table_add(pilot->suspects, suspect);
    timer_set(suspect->timer, is_wary ? WARINESS : SUSPENSE);
}

/* A result is kept for as long as a server would have waited for it. */
static PilotMove review_alone(Pilot *pilot, const PilotFacts *facts, GError **error)
{
    double patience = CLAMP(pilot->idle_limit, LEAST_PATIENCE, MOST_PATIENCE);

    pilot->said_farewell = false;
    if (facts->has_runs)
        patience = fmax(patience, pilot->longest_lease);
    if (facts->is_busy || facts->now <= pilot->joined_time + patience)
        return PILOT_STAY;
    fail(error, "no server has answered for %g s; check that it runs, and that this node can reach SERVER_ADDRESS",
         patience);
    return PILOT_LEAVE;
}

static PilotMove review_farewell(Pilot *pilot, const PilotFacts *facts, bool is_idle)
{
    if (!facts->farewell_was_heard)
        return PILOT_STAY;
    pilot->said_farewell = false;
    if (is_idle)
        log_info("no job has come for %g s", pilot->idle_limit);
    return is_idle ? PILOT_LEAVE : PILOT_REJOIN;
}

PilotMove pilot_review(Pilot *pilot, const PilotFacts *facts, GError **error)
{
    double now = facts->now;

    if (now >= pilot->leave_time) {
        log_info("the allocation is near its time limit");
        return PILOT_LEAVE;
    }
    if (facts->has_runs)
        pilot->used_time = now;
    if (!facts->is_joined)
        return review_alone(pilot, facts, error);

    bool is_idle = now >= pilot->used_time + pilot->idle_limit;
    pilot->joined_time = now;
    if (pilot->said_farewell)
        return review_farewell(pilot, facts, is_idle);
    pilot->said_farewell = is_idle;
    return is_idle ? PILOT_SAY_FAREWELL : PILOT_STAY;
}
