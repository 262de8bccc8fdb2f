#include "server/submitters.h"
#include "job/attr.h"
#include "store/load.h"

static void restore_submitter(const Ad *record, void *sched)
{
    sched_restore_submitter(sched, record);
}

static void restore_submission(const SchedSubmission *submission, void *sched)
{
    sched_restore_submission(sched, submission);
}

bool submitters_load(Sched *sched, Store *store, GError **error)
{
    return store_load_records(store, RECORD_SUBMITTER, restore_submitter, sched, error) &&
           store_load_submissions(store, restore_submission, sched, error);
}

void submitters_save(Sched *sched, Batch *batch)
{
    g_autoptr(GPtrArray) records = sched_take_changed_submitters(sched);
    g_autoptr(GArray) submissions = sched_take_submissions(sched);

    for (guint i = 0; i < records->len; i++)
        batch_put_record(batch, RECORD_SUBMITTER, ad_get_string(records->pdata[i], ATTR(Name), ""), records->pdata[i]);
    for (guint i = 0; i < submissions->len; i++)
        batch_add_submission(batch, &g_array_index(submissions, SchedSubmission, i));
    if (submissions->len)
        batch_drop_submissions(batch, sched_submissions_expiry(sched));
}
