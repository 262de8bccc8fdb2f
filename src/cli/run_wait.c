#include "cli/run_wait.h"
#include "base/clock.h"
#include "client/client.h"
#include "job/attr.h"

static const double first_interval = 3, longest_interval = 60;

void run_wait_clear(RunWait *wait)
{
    g_free(wait->reason);
}

/* NULL if no job waits any more, or the server cannot say. */
static Ad *ask_about_first(int cluster)
{
    g_autoptr(Client) client = client_connect(NULL);
    g_autoptr(GArray) ids = ids_of_one((JobId){cluster, WHOLE_CLUSTER});
    g_autoptr(Expr) idle = expr_parse("JobStatus == 1", SYNTAX_OLD, NULL);
    Ad *row = NULL;

    if (client)
        client_query_first(client, TABLE_REASONS, (Selection){ids, idle}, &row, NULL);
    return row;
}

static bool is_time(RunWait *wait, bool all_wait)
{
    bool was_waiting = wait->next_look > 0;

    if (!all_wait)
        wait->next_look = 0;
    if (!all_wait || clock_boot() < wait->next_look)
        return false;
    wait->interval = was_waiting ? MIN(wait->interval * 2, longest_interval) : first_interval;
    wait->next_look = clock_boot() + wait->interval;
    return was_waiting;
}

char *run_wait_news(RunWait *wait, bool all_wait)
{
    g_autoptr(Ad) row = is_time(wait, all_wait) ? ask_about_first(wait->cluster) : NULL;
    bool was_known = wait->is_known;

    if (!row || g_strcmp0(wait->reason, ad_get_string(row, ATTR(Reason), "")) == 0)
        return NULL;
    g_free(wait->reason);
    wait->reason = g_strdup(ad_get_string(row, ATTR(Reason), ""));
    wait->is_known = false;
    if (was_known)
        return NULL;
    return g_strdup_printf("job %s is waiting. %s", ad_get_string(row, ATTR(JobId), ""),
                           ad_get_string(row, ATTR(Message), ""));
}
