#include "sched/aside.h"

static int compare_jobs(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    const SchedJob *job = a, *other = b;

    if (job->aside->until != other->aside->until)
        return job->aside->until < other->aside->until ? -1 : 1;
    return job_id_compare(job->id, other->id);
}

/* A deferred job is idle to its owner. */
static void count_job(Board *board, const SchedJob *job, int jobs)
{
    Submitter *submitter = job->aside->submitter;

    *(job->state == SCHED_JOB_HELD ? &submitter->held_jobs : &submitter->idle_jobs) += jobs;
    backlog_note_change(board->backlog, submitter);
}

void aside_add(GSequence *jobs, Board *board, SchedJob *job, double until)
{
    job->state = isfinite(until) ? SCHED_JOB_DEFERRED : SCHED_JOB_HELD;
    job->aside = g_new(Aside, 1);
    *job->aside = (Aside){.submitter = ledger_find_for_job(board->ledger, job->ad), .until = until};
    job->aside->place = g_sequence_insert_sorted(jobs, job, compare_jobs, NULL);
    count_job(board, job, 1);
}

void aside_remove(Board *board, SchedJob *job)
{
    count_job(board, job, -1);
    g_sequence_remove(job->aside->place);
    g_clear_pointer(&job->aside, g_free);
}

SchedJob *aside_first(GSequence *jobs)
{
    return g_sequence_is_empty(jobs) ? NULL : g_sequence_get(g_sequence_get_begin_iter(jobs));
}
