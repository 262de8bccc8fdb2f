#include "cli/explain.h"
#include "base/clock.h"
#include "base/date.h"
#include "base/duration.h"
#include "classad/eval.h"
#include "cli/paragraph.h"
#include "cli/printer.h"
#include "cli/roll.h"
#include "job/attr.h"

#include <inttypes.h>
#include <stdio.h>

/* Jobs that are told of together. */
typedef struct {
    Ad *example;
    int64_t jobs;
    JobId last;
    Ad *first_estimate, *last_estimate; /* rows for the example and the last job, if they were asked for */
} Kind;

typedef struct {
    bool sums_up;
    Printer *json; /* NULL for sentences */
    Roll *roll;
    GPtrArray *kinds;  /* of Kind, by first job */
    GHashTable *index; /* likeness -> the same Kind */
} Account;

static void kind_free(void *data)
{
    Kind *kind = data;

    ad_unref(kind->example);
    g_clear_pointer(&kind->first_estimate, ad_unref);
    g_clear_pointer(&kind->last_estimate, ad_unref);
    g_free(kind);
}

static void account_clear(Account *account)
{
    g_clear_pointer(&account->json, printer_free);
    roll_free(account->roll);
    g_hash_table_unref(account->index);
    g_ptr_array_unref(account->kinds);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Account, account_clear)

/* Within a cluster, messages that differ only in their numbers, such as a place in line, are alike. */
static char *likeness(const Account *account, const Ad *row)
{
    GString *key = g_string_new(ad_get_string(row, ATTR(Reason), ""));

    if (account->sums_up)
        return g_string_free(key, FALSE);
    g_string_append_printf(key, " %d ", job_id_of(row).cluster);
    for (const char *at = ad_get_string(row, ATTR(Message), ""); *at; at++) {
        if (!g_ascii_isdigit(*at))
            g_string_append_c(key, *at);
    }
    return g_string_free(key, FALSE);
}

static void add_reason(const Ad *row, void *data)
{
    Account *account = data;

    roll_mark(row, account->roll);
    if (account->json) {
        printer_print(row, account->json);
        return;
    }
    g_autofree char *key = likeness(account, row);
    Kind *kind = g_hash_table_lookup(account->index, key);
    if (!kind) {
        kind = g_memdup2(&(Kind){.example = ad_ref(row)}, sizeof *kind);
        g_ptr_array_add(account->kinds, kind);
        g_hash_table_insert(account->index, g_steal_pointer(&key), kind);
    }
    kind->jobs++;
    kind->last = job_id_of(row);
}

static char *describe_end(const Ad *job)
{
    const char *reason = ad_get_string(job, ATTR(RemoveReason), NULL);

    if (ad_get_int(job, ATTR(JobStatus), 0) == JOB_REMOVED)
        return g_strconcat("it was removed", reason ? ", " : "", reason, NULL);
    if (ad_get_bool(job, ATTR(ExitBySignal), false))
        return g_strdup_printf("signal %" PRId64 " ended it", ad_get_int(job, ATTR(ExitSignal), 0));
    return g_strdup_printf("it exited with code %" PRId64, ad_get_int(job, ATTR(ExitCode), 0));
}

/* Gives a job outside the queue the row that the server would give one inside. */
static void add_outsider(Account *account, JobId id, const char *reason, const char *message)
{
    g_autoptr(Ad) row = ad_new(NULL);
    g_autofree char *name = g_strdup_printf("%d.%d", id.cluster, id.proc);

    ad_set_int(row, ATTR(ClusterId), id.cluster);
    ad_set_int(row, ATTR(ProcId), id.proc);
    ad_set_string(row, ATTR(JobId), name);
    ad_set_string(row, ATTR(Reason), reason);
    ad_set_string(row, ATTR(Message), message);
    add_reason(row, account);
}

static void add_finished(const Ad *job, void *account)
{
    g_autofree char *end = describe_end(job);
    g_autofree char *message =
        g_strdup_printf("It has finished and is not in the queue: %s. `kuntur history` has the rest.", end);

    add_outsider(account, job_id_of(job), ad_get_int(job, ATTR(JobStatus), 0) == JOB_REMOVED ? "removed" : "completed",
                 message);
}

/* "in about 5m, at 2026-12-01 14:30", for the caller to free; NULL if the row has no estimate. */
static char *describe_start(const Ad *row)
{
    int64_t start = row ? ad_get_int(row, name_intern("EstimatedStart"), 0) : 0;
    double wait = (double)start - clock_wall();

    if (!start)
        return NULL;

    g_autofree char *length = duration_format_roughly(wait), *date = date_format(start);
    return wait < 1 ? g_strdup("at any moment") : g_strdup_printf("in about %s, at %s", length, date);
}

static void print_estimate(const Kind *kind)
{
    const char *basis =
        kind->first_estimate ? ad_get_string(kind->first_estimate, name_intern("EstimateBasis"), NULL) : NULL;
    g_autofree char *first = describe_start(kind->first_estimate), *last = describe_start(kind->last_estimate);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!basis)
        return;
    if (first)
        g_string_printf(text, "Job %s should start %s. ", ad_get_string(kind->example, ATTR(JobId), ""), first);
    g_string_append(text, basis);
    if (last)
        g_string_append_printf(text, " The last of these jobs, %d.%d, should start %s.", kind->last.cluster,
                               kind->last.proc, last);
    paragraph_print(text->str);
}

static void print_kind(const Kind *kind, bool sums_up)
{
    const char *job = ad_get_string(kind->example, ATTR(JobId), "");
    const char *reason = ad_get_string(kind->example, ATTR(Reason), "");

    if (kind->jobs == 1)
        printf(sums_up ? "1 job, %s: %s\n" : "Job %s: %s\n", job, reason);
    else if (sums_up)
        printf("%" PRId64 " jobs, such as %s: %s\n", kind->jobs, job, reason);
    else
        printf("Job %s and %" PRId64 " more like it: %s\n", job, kind->jobs - 1, reason);
    paragraph_print(ad_get_string(kind->example, ATTR(Message), ""));
    print_estimate(kind);
}

static int most_jobs_first(const void *a, const void *b)
{
    int64_t one = (*(Kind *const *)a)->jobs;
    int64_t other = (*(Kind *const *)b)->jobs;

    return (one < other) - (one > other);
}

static void print_account(Account *account)
{
    if (account->json) {
        printer_finish(account->json, true);
        return;
    }
    if (account->sums_up)
        g_ptr_array_sort(account->kinds, most_jobs_first);
    if (account->sums_up && !account->kinds->len)
        puts("No job is waiting.");
    for (guint i = 0; i < account->kinds->len; i++) {
        fputs(i ? "\n" : "", stdout);
        print_kind(account->kinds->pdata[i], account->sums_up);
    }
}

static bool add_history(Account *account, Client *client, GError **error)
{
    g_autoptr(GArray) absent = roll_absent(account->roll);
    Query query = {.table = TABLE_HISTORY, .selection.ids = absent, .forwards = true};

    return !absent->len || client_query(client, &query, add_finished, account, error);
}

static void note_size_if_gradual(const Ad *job, void *size)
{
    if (ad_lookup(job, ATTR(JobMaterializeDate)))
        *(int64_t *)size = ad_get_int(job, ATTR(TotalSubmitProcs), 0);
}

/* A job that is nowhere may be of a cluster that enters the queue a few jobs at a time. */
static bool add_yet_to_enter(Account *account, Client *client, GError **error)
{
    g_autoptr(GArray) absent = roll_absent(account->roll);
    g_autoptr(GArray) cluster = g_array_new(FALSE, FALSE, sizeof(JobId));
    Query query = {.table = TABLE_QUEUE, .selection.ids = cluster, .limit = 1};

    for (guint i = 0; i < absent->len; i++) {
        JobId id = g_array_index(absent, JobId, i);
        int64_t size = 0;
        g_array_append_vals(g_array_set_size(cluster, 0), &(JobId){id.cluster, WHOLE_CLUSTER}, 1);
        if (!client_query(client, &query, note_size_if_gradual, &size, error))
            return false;
        if (id.proc != WHOLE_CLUSTER && id.proc < size)
            add_outsider(account, id, "not_materialized",
                         "It has not entered the queue. Its submission's max_materialize or max_idle lets it in as "
                         "earlier jobs of the cluster start or end.");
    }
    return true;
}

static bool fetch_estimate(Client *client, JobId id, Ad **row, GError **error)
{
    g_autoptr(GArray) ids = ids_of_one(id);

    return client_query_first(client, TABLE_REASONS, (Selection){.ids = ids}, row, error);
}

/* Only the two ends of each kind are worth an estimate, however many jobs lie between. */
static bool add_estimates(Account *account, Client *client, GError **error)
{
    for (guint i = 0; i < account->kinds->len; i++) {
        Kind *kind = account->kinds->pdata[i];
        if (ad_get_int(kind->example, ATTR(JobStatus), 0) != JOB_IDLE)
            continue;
        if (!fetch_estimate(client, job_id_of(kind->example), &kind->first_estimate, error) ||
            (kind->jobs > 1 && !fetch_estimate(client, kind->last, &kind->last_estimate, error)))
            return false;
    }
    return true;
}

static bool report_unknown(const Roll *roll)
{
    g_autoptr(GArray) unknown = roll_absent(roll);

    fflush(stdout);
    for (guint i = 0; i < unknown->len; i++) {
        JobId id = g_array_index(unknown, JobId, i);
        if (id.proc == WHOLE_CLUSTER)
            fprintf(stderr, "Cluster %d is not in the queue, nor in the history.\n", id.cluster);
        else
            fprintf(stderr, "Job %d.%d is not in the queue, nor in the history.\n", id.cluster, id.proc);
    }
    return unknown->len;
}

bool explain_jobs(Client *client, Filter *filter, ExplainForm form, bool *unknown, GError **error)
{
    bool as_json = form == EXPLAIN_AS_JSON;
    g_autoptr(GArray) no_estimate = references_to(NULL, 0);
    g_auto(Account) account = {.sums_up = !filter->ids->len,
                               .json = as_json ? printer_new() : NULL,
                               .roll = roll_new(filter->ids),
                               .kinds = g_ptr_array_new_with_free_func(kind_free),
                               .index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    Query query = {.table = TABLE_REASONS, .attributes = as_json ? NULL : no_estimate};
    /* A job that a constraint left out may well be in the queue. */
    bool sees_absence = !filter->constraints->len;

    if (as_json) {
        printer_set_form(account.json, FORM_JSON);
        printer_add_attributes(account.json, "JobId Reason Message EstimatedStart EstimateBasis");
    }
    if (account.sums_up)
        filter_require(filter, "JobStatus == %d || JobStatus == %d", JOB_IDLE, JOB_HELD);
    if (!filter_selection(filter, &query.selection, error) ||
        !client_query(client, &query, add_reason, &account, error) ||
        (sees_absence && !(add_history(&account, client, error) && add_yet_to_enter(&account, client, error))))
        return false;
    if (form == EXPLAIN_WITH_ESTIMATES && !add_estimates(&account, client, error))
        return false;
    print_account(&account);
    *unknown = sees_absence && report_unknown(account.roll);
    return true;
}
