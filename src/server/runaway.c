#include "server/runaway.h"
#include "base/log.h"
#include "classad/curb.h"

static bool hold_cluster(Queue *queue, RunTable *runs, int cluster, const char *limit)
{
    g_auto(Order) order = {ACTION_HOLD, .code = REASON_POLICY_UNDEFINED};
    JobId next = {cluster, 0};
    bool held = false;

    order.reason = g_strdup_printf("An expression of cluster %d %s, so each of its expressions now gets only %d steps; "
                                   "simplify it and submit the jobs again",
                                   cluster, limit, CURB_ALLOWED_STEPS);
    for (Job *job; (job = table_first_from(queue_table(queue), next)) && job->id.cluster == cluster;) {
        next = job_id_after(job->id);
        if (job->dormant || job->leaving || !job_allows(job->ad, ACTION_HOLD))
            continue;
        run_table_act(runs, job, &order);
        held = true;
    }
    if (held)
        log_warning("cluster %d is held, because one of its expressions %s", cluster, limit);
    return held;
}

bool runaways_hold(Queue *queue, RunTable *runs)
{
    bool held = false;
    const char *limit;

    for (int cluster; curb_take_report(&cluster, &limit);) {
        if (table_cluster(queue_table(queue), cluster))
            held |= hold_cluster(queue, runs, cluster, limit);
        else
            curb_forget(cluster); /* its submission was refused */
    }
    return held;
}
