#include "sched/outlook.h"
#include "sched/inside.h"
#include "sched/scope.h"

struct Outlook {
    Board *board;
    Scope scope;
    GHashTable *verdicts; /* JobBatch -> whether it is hopeless */
};

Outlook *outlook_new(Sched *sched)
{
    Outlook *outlook = g_new(Outlook, 1);

    *outlook = (Outlook){sched_board(sched), scope_empty(), g_hash_table_new(NULL, NULL)};
    return outlook;
}

void outlook_free(Outlook *outlook)
{
    scope_clear(&outlook->scope);
    g_hash_table_unref(outlook->verdicts);
    g_free(outlook);
}

bool outlook_is_hopeless(Outlook *outlook, const SchedJob *job)
{
    void *verdict;

    if (job->state != SCHED_JOB_WAITS)
        return false;
    if (!g_hash_table_lookup_extended(outlook->verdicts, job->batch, NULL, &verdict)) {
        scope_survey(&outlook->scope, outlook->board, job);
        verdict = GINT_TO_POINTER(scope_is_empty(&outlook->scope));
        g_hash_table_insert(outlook->verdicts, job->batch, verdict);
    }
    return verdict != NULL;
}
