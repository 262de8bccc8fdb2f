#include "sched/intake.h"
#include "job/attr.h"
#include "job/status.h"
#include "sched/claim.h"
#include "sched/jobcount.h"

struct Intake {
    Board *board;
    int64_t queued;
    GHashTable *by_owner;   /* account -> int64_t */
    GArray *submissions;    /* not yet taken */
    GHashTable *local_jobs; /* the driver's record -> the Submitter for whom it is counted */
};

static GArray *new_submissions(void)
{
    return g_array_new(FALSE, FALSE, sizeof(SchedSubmission));
}

Intake *intake_new(Board *board)
{
    Intake *intake = g_new(Intake, 1);

    *intake = (Intake){board, 0, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), new_submissions(),
                       g_hash_table_new(NULL, NULL)};
    return intake;
}

void intake_free(Intake *intake)
{
    g_hash_table_unref(intake->by_owner);
    g_array_unref(intake->submissions);
    g_hash_table_unref(intake->local_jobs);
    g_free(intake);
}

static const char *owner_of(const Ad *job)
{
    return ad_get_string(job, ATTR(Owner), "");
}

static int64_t *count_of_owner(Intake *intake, const char *owner)
{
    int64_t *count = g_hash_table_lookup(intake->by_owner, owner);

    if (!count) {
        count = g_new0(int64_t, 1);
        g_hash_table_insert(intake->by_owner, g_strdup(owner), count);
    }
    return count;
}

void intake_count_job(Intake *intake, const Ad *job, int jobs)
{
    intake->queued += jobs;
    *count_of_owner(intake, owner_of(job)) += jobs;
}

void intake_count_local_job(Intake *intake, const void *owner, const Ad *ad, bool is_queued)
{
    Submitter *submitter = g_hash_table_lookup(intake->local_jobs, owner);
    int jobs = is_queued - (submitter != NULL);

    if (jobs == 0)
        return;
    if (is_queued) {
        submitter = ledger_find_for_job(intake->board->ledger, ad);
        g_hash_table_insert(intake->local_jobs, (void *)owner, submitter);
    } else {
        g_hash_table_remove(intake->local_jobs, owner);
    }
    submitter->local_jobs += jobs;
    intake_count_job(intake, ad, jobs);
}

/* A most that is set for everyone, one account or one submitter. */
typedef struct {
    const char *setting;
    double most;
    int64_t queued, more;
    const char *owner;
    const Submitter *submitter;
} QueueCap;

/* A removed job runs on for a moment, and must not stand in the way of the one submitted in its place. */
static int64_t count_removed(const Board *board, const QueueCap *cap)
{
    g_autoptr(GPtrArray) running = claims_running_jobs(board);
    int64_t removed = 0;

    for (guint i = 0; i < running->len; i++) {
        const SchedJob *job = running->pdata[i];
        removed += ad_get_int(job->ad, ATTR(JobStatus), 0) == JOB_REMOVED &&
                   (!cap->owner || g_str_equal(owner_of(job->ad), cap->owner)) &&
                   (!cap->submitter || job->claim->submitter == cap->submitter);
    }
    return removed;
}

static bool check_cap(const Board *board, QueueCap cap, GError **error)
{
    if ((double)(cap.queued + cap.more) > cap.most)
        cap.queued -= count_removed(board, &cap);
    if ((double)(cap.queued + cap.more) <= cap.most)
        return true;

    const char *whose = cap.submitter ? cap.submitter->name : cap.owner;
    if (cap.most < 1)
        return fail(error, "%s is %.15g, so %s can have no jobs in the queue; ask the administrator to raise it",
                    cap.setting, cap.most, whose ? whose : "the pool");
    return fail(error,
                "%s is %.15g, and %s has %" G_GINT64_FORMAT " in the queue, so %" G_GINT64_FORMAT
                " more cannot be submitted; submit fewer jobs, or wait until some have left",
                cap.setting, cap.most, whose ? whose : "the pool", cap.queued, cap.more);
}

static bool check_submitter(Board *board, Submitter *submitter, int64_t more, GError **error)
{
    const RuleValue *ruling = rules_apply(board->rules, submitter, SUBMITTER_MAX_JOBS);
    int64_t queued =
        (int64_t)submitter->idle_jobs + submitter->held_jobs + submitter->usage.jobs + submitter->local_jobs;

    if (ruling->failed)
        return fail(error, "SUBMITTER_MAX_JOBS evaluates to an error for %s; ask the administrator to mend it",
                    submitter->name);
    return check_cap(board, (QueueCap){"SUBMITTER_MAX_JOBS", ruling->value, queued, more, NULL, submitter}, error);
}

static bool check_totals(Intake *intake, const GPtrArray *jobs, GError **error)
{
    const Board *board = intake->board;
    const Policy *policy = board->policy;
    const char *owner = owner_of(jobs->pdata[0]);
    int64_t owned = *count_of_owner(intake, owner);

    if (jobs->len > policy->most_per_submission)
        return fail(error, "MAX_JOBS_PER_SUBMISSION is %.15g; submit fewer jobs at a time",
                    policy->most_per_submission);
    return check_cap(board, (QueueCap){"MAX_JOBS_PER_OWNER", policy->most_per_owner, owned, jobs->len, owner, NULL},
                     error) &&
           check_cap(board,
                     (QueueCap){"MAX_JOBS_SUBMITTED", policy->most_queued, intake->queued, jobs->len, NULL, NULL},
                     error);
}

/* A new array with a SchedSubmission for each submitter of the jobs. Appends to `parts` the index of each job's. */
static GArray *divide(Ledger *ledger, const GPtrArray *jobs, GArray *parts)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* Submitter -> its index + 1 */
    GArray *submissions = new_submissions();

    for (guint i = 0; i < jobs->len; i++) {
        Submitter *submitter = ledger_find_for_job(ledger, jobs->pdata[i]);
        if (!g_hash_table_contains(numbers, submitter)) {
            SchedSubmission submission = {submitter->name, submitter->submitted.total, 0, ledger->now};
            g_hash_table_insert(numbers, submitter, GUINT_TO_POINTER(g_array_append_val(submissions, submission)->len));
        }
        guint part = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, submitter)) - 1;
        g_array_index(submissions, SchedSubmission, part).jobs++;
        g_array_append_val(parts, part);
    }
    return submissions;
}

static void stamp(const GPtrArray *jobs, const GArray *parts, const GArray *submissions)
{
    g_autofree int64_t *stamped = g_new0(int64_t, submissions->len);

    for (guint i = 0; i < jobs->len; i++) {
        guint part = g_array_index(parts, guint, i);
        job_stamp_serial(jobs->pdata[i], g_array_index(submissions, SchedSubmission, part).serial + stamped[part]++);
    }
}

static void record(Intake *intake, const SchedSubmission *submission)
{
    Ledger *ledger = intake->board->ledger;
    Submitter *submitter = ledger_find(ledger, submission->submitter);

    ledger_touch(ledger, submitter);
    tally_recent(&submitter->submitted, ledger->now, ledger->policy->job_count_window);
    tally_add(&submitter->submitted, submission->time, submission->jobs, 0);
    backlog_note_change(intake->board->backlog, submitter);
    g_array_append_vals(intake->submissions, submission, 1);
}

bool intake_admit(Intake *intake, const GPtrArray *jobs, GError **error)
{
    Board *board = intake->board;

    if (jobs->len == 0)
        return true;
    if (!check_totals(intake, jobs, error))
        return false;

    g_autoptr(GArray) parts = g_array_sized_new(FALSE, FALSE, sizeof(guint), jobs->len);
    g_autoptr(GArray) submissions = divide(board->ledger, jobs, parts);
    for (guint i = 0; i < submissions->len; i++) {
        const SchedSubmission *submission = &g_array_index(submissions, SchedSubmission, i);
        if (!check_submitter(board, ledger_find(board->ledger, submission->submitter), submission->jobs, error))
            return false;
    }
    stamp(jobs, parts, submissions);
    for (guint i = 0; i < submissions->len; i++)
        record(intake, &g_array_index(submissions, SchedSubmission, i));
    return true;
}

GArray *intake_take_submissions(Intake *intake)
{
    GArray *taken = intake->submissions;

    intake->submissions = new_submissions();
    return taken;
}
