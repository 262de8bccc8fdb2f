#include "server/bulletin.h"
#include "classad/inspect.h"
#include "job/attr.h"

/* These keep a message well within a frame. */
enum { MOST_ROWS = 1000, LONGEST_TEXT = 4096 };

static const char *const OF_CLUSTER[] = {"ClusterId",
                                         "TotalSubmitProcs",
                                         "Owner",
                                         "QDate",
                                         "JobBatchName",
                                         "UserLog",
                                         "DAGManJobId",
                                         "JobUniverse",
                                         "OtherJobRemoveRequirements",
                                         "Iwd",
                                         "Cmd",
                                         NULL};
static const char *const OF_DAG[] = {
    "DAG_NodesTotal", "DAG_NodesDone", "DAG_NodesFailed", "DAG_NodesFutile", "DAG_JobsRunning", "DAG_JobsHeld", NULL};
static const char *const *const OF_PHASE[PHASES] = {
    [PHASE_RUNNING] = (const char *const[]){"RemoteHost", "NumJobStarts", NULL},
    [PHASE_HELD] = (const char *const[]){"HoldReason", "HoldReasonCode", NULL},
    [PHASE_SUCCEEDED] = (const char *const[]){"ExitCode", NULL},
    [PHASE_FAILED] = (const char *const[]){"ExitBySignal", "ExitCode", "ExitSignal", NULL},
    [PHASE_REMOVED] = (const char *const[]){"RemoveReason", NULL},
};

/* Nothing is evaluated, so no expression can lead to what the follower may not see. */
static void copy_literal(Ad *row, const Ad *job, Name name)
{
    const Expr *expr = ad_lookup(job, name);
    Value value;

    if (!expr || !expr_as_literal(expr, &value))
        return;
    if (value.type != VALUE_STRING) {
        ad_set(row, name, expr_ref(expr));
        return;
    }

    g_autofree char *text = g_strndup(value.string, strnlen(value.string, LONGEST_TEXT));
    ad_set_string(row, name, text);
}

static void copy(Ad *row, const Ad *job, const char *const *names)
{
    for (; names && *names; names++)
        copy_literal(row, job, name_intern(*names));
}

static Ad *last_row(const Bulletin *bulletin)
{
    return bulletin->rows->ads->pdata[bulletin->rows->ads->len - 1];
}

static bool continues_row(const Bulletin *bulletin, JobId id, const Ad *job, JobPhase phase)
{
    if (!bulletin->rows || job_id_compare(id, bulletin->next) != 0 || phase != bulletin->phase)
        return false;
    if (phase == PHASE_HELD)
        return g_str_equal(ad_get_string(job, ATTR(HoldReason), ""),
                           ad_get_string(last_row(bulletin), ATTR(HoldReason), ""));
    return phase == PHASE_WAITING || phase == PHASE_SUCCEEDED;
}

static void close_row(Bulletin *bulletin)
{
    if (bulletin->folded > 1)
        ad_set_int(last_row(bulletin), FIELD(KunturFolded), bulletin->folded);
    bulletin->folded = 0;
}

static void open_row(Bulletin *bulletin, JobId id, const Ad *job, JobPhase phase)
{
    g_autoptr(Ad) row = ad_new(NULL);

    close_row(bulletin);
    if (id.cluster != bulletin->next.cluster || (bulletin->rows && bulletin->rows->ads->len == MOST_ROWS))
        bulletin_send(bulletin);
    if (!bulletin->rows) {
        bulletin->rows = message_new(MSG_ROWS);
        copy(bulletin->rows->head, job, OF_CLUSTER);
    }
    ad_set_int(row, ATTR(ProcId), id.proc);
    ad_set_int(row, FIELD(State), phase);
    copy_literal(row, job, ATTR(JobStartDate));
    copy(row, job, OF_PHASE[phase]);
    if (ad_lookup(job, ATTR(DAG_NodesTotal)))
        copy(row, job, OF_DAG);
    message_add(bulletin->rows, row);
}

void bulletin_add(Bulletin *bulletin, JobId id, const Ad *job, JobPhase phase)
{
    if (!continues_row(bulletin, id, job, phase))
        open_row(bulletin, id, job, phase);
    bulletin->has_news = true;
    bulletin->next = job_id_after(id);
    bulletin->phase = phase;
    bulletin->folded++;
}

void bulletin_send(Bulletin *bulletin)
{
    if (!bulletin->rows)
        return;
    close_row(bulletin);
    peer_send(bulletin->peer, bulletin->rows);
    g_clear_pointer(&bulletin->rows, message_free);
}
