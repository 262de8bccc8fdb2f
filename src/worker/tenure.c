#include "worker/tenure.h"
#include "base/clock.h"
#include "base/log.h"
#include "glidein/posting.h"

#include <math.h>
#include <signal.h>

/* Seconds. The patience is with a server that does not answer, for a worker that has nothing to give it. */
static const double SUSPENSE = 0.25, WARINESS = 2, LEAST_PATIENCE = 5, MOST_PATIENCE = 120;

typedef struct {
    Tenure *tenure;
    int64_t run;
    RunEnd end;
    struct event *timer;
} Suspect;

struct Tenure {
    struct event_base *loop;
    TenureEnded *ended;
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
Tenure *tenure_begin(struct event_base *loop, TenureEnded *ended, void *owner)
{
    int64_t now = (int64_t)clock_wall(), limit = read_number(POSTING_TIME, 0);
    int64_t end = read_number("SLURM_JOB_END_TIME", now + limit);

    if (!g_getenv(POSTING_KIND) || !limit)
        return NULL;

    Tenure *tenure = g_new(Tenure, 1);
    *tenure = (Tenure){loop,
                       ended,
                       owner,
                       g_getenv(POSTING_KIND),
                       .retirement = MIN(end, now + limit) - posting_margin(limit),
                       .idle_limit = (double)read_number(POSTING_IDLE, limit),
                       .woken_time = -INFINITY,
                       .suspects = g_hash_table_new_full(NULL, NULL, free_suspect, NULL)};
    tenure->used_time = tenure->joined_time = clock_boot();
    tenure->leave_time = clock_boot() + (double)(tenure->retirement - now);
    return tenure;
}

void tenure_free(Tenure *tenure)
{
    g_hash_table_unref(tenure->suspects);
    g_free(tenure);
}

void tenure_stamp(const Tenure *tenure, Ad *machine)
{
    posting_stamp(machine, tenure->kind, expr_new_int(tenure->retirement));
}

void tenure_note_start(Tenure *tenure, double lease)
{
    tenure->longest_lease = fmax(tenure->longest_lease, lease);
}

void tenure_note_signal(Tenure *tenure, int number)
{
    if (number == SIGCONT)
        tenure->woken_time = clock_boot();
    else
        tenure->was_signalled = true;
}

static bool is_pending(int number)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

static bool was_signalled(const Tenure *tenure)
{
    return tenure->was_signalled || is_pending(SIGTERM);
}

static bool ended_by_itself(const RunEnd *end)
{
    return end->outcome == RUN_EXITED || end->outcome == RUN_KILLED;
}

static void pass_on(Tenure *tenure, int64_t run, RunEnd end)
{
    if (ended_by_itself(&end) && was_signalled(tenure)) {
        end.outcome = RUN_EVICTED;
        end.code = 0;
        end.message = "Slurm ended the allocation of the job's worker";
    }
    tenure->used_time = clock_boot();
    tenure->ended(tenure->owner, run, &end);
}

static void on_suspense_over(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Suspect *suspect = data;

    pass_on(suspect->tenure, suspect->run, suspect->end);
    g_hash_table_remove(suspect->tenure->suspects, suspect);
}

/* Slurm wakes every process of an allocation before it cancels any. Without that warning only a failure waits, so short
 * jobs that succeed lose no time. */
void tenure_take_end(Tenure *tenure, int64_t run, const RunEnd *end)
{
    bool is_wary = clock_boot() < tenure->woken_time + WARINESS || is_pending(SIGCONT);
    struct timeval delay = clock_delay(is_wary ? WARINESS : SUSPENSE);

    if (!ended_by_itself(end) || (end->code == 0 && !is_wary) || was_signalled(tenure)) {
        pass_on(tenure, run, *end);
        return;
    }

    Suspect *suspect = g_new(Suspect, 1);
    *suspect = (Suspect){tenure, run, *end, evtimer_new(tenure->loop, on_suspense_over, suspect)};
    suspect->end.message = NULL;
    g_hash_table_add(tenure->suspects, suspect);
    evtimer_add(suspect->timer, &delay);
}

/* A result is kept for as long as a server would have waited for it. */
static TenureMove review_alone(Tenure *tenure, const TenureFacts *facts, GError **error)
{
    double patience = CLAMP(tenure->idle_limit, LEAST_PATIENCE, MOST_PATIENCE);

    tenure->said_farewell = false;
    if (facts->has_runs)
        patience = fmax(patience, tenure->longest_lease);
    if (facts->is_busy || facts->now <= tenure->joined_time + patience)
        return TENURE_STAY;
    fail(error, "no server has answered for %g s; check that it runs, and that this node can reach SERVER_ADDRESS",
         patience);
    return TENURE_LEAVE;
}

static TenureMove review_farewell(Tenure *tenure, const TenureFacts *facts, bool is_idle)
{
    if (!facts->farewell_was_heard)
        return TENURE_STAY;
    tenure->said_farewell = false;
    if (is_idle)
        log_info("no job has come for %g s", tenure->idle_limit);
    return is_idle ? TENURE_LEAVE : TENURE_REJOIN;
}

TenureMove tenure_review(Tenure *tenure, const TenureFacts *facts, GError **error)
{
    double now = facts->now;

    if (now >= tenure->leave_time) {
        log_info("the allocation is near its time limit");
        return TENURE_LEAVE;
    }
    if (facts->has_runs)
        tenure->used_time = now;
    if (!facts->is_joined)
        return review_alone(tenure, facts, error);

    bool is_idle = now >= tenure->used_time + tenure->idle_limit;
    tenure->joined_time = now;
    if (tenure->said_farewell)
        return review_farewell(tenure, facts, is_idle);
    tenure->said_farewell = is_idle;
    return is_idle ? TENURE_SAY_FAREWELL : TENURE_STAY;
}
