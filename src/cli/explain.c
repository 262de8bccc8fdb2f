#include "cli/explain.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/printer.h"
#include "cli/roll.h"
#include "job/attr.h"

#include <inttypes.h>
#include <stdio.h>

enum { LINE_WIDTH = 79 };

/* Jobs that are told of together. */
typedef struct {
    Ad *example;
    int64_t jobs;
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
        kind = g_memdup2(&(Kind){ad_ref(row), 0}, sizeof *kind);
        g_ptr_array_add(account->kinds, kind);
        g_hash_table_insert(account->index, g_steal_pointer(&key), kind);
    }
    kind->jobs++;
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

static void print_wrapped(const char *text)
{
    g_autoptr(GString) clean = g_string_new(NULL);
    long column = 0;

    printable_append(clean, text, SIZE_MAX);
    g_auto(GStrv) words = g_strsplit(clean->str, " ", -1);
    for (char **word = words; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        if (column && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        printf("%s%s", column ? " " : "  ", *word);
        column += (column ? 1 : 2) + length;
    }
    putchar('\n');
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
    print_wrapped(ad_get_string(kind->example, ATTR(Message), ""));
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

bool explain_jobs(Client *client, Filter *filter, bool as_json, bool *unknown, GError **error)
{
    g_auto(Account) account = {.sums_up = !filter->ids->len,
                               .json = as_json ? printer_new() : NULL,
                               .roll = roll_new(filter->ids),
                               .kinds = g_ptr_array_new_with_free_func(kind_free),
                               .index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    Query query = {.table = TABLE_REASONS};
    /* A job that a constraint left out may well be in the queue. */
    bool sees_absence = !filter->constraints->len;

    if (as_json) {
        printer_set_form(account.json, FORM_JSON);
        printer_add_attributes(account.json, "JobId Reason Message");
    }
    if (account.sums_up)
        filter_require(filter, "JobStatus == %d || JobStatus == %d", JOB_IDLE, JOB_HELD);
    if (!filter_selection(filter, &query.selection, error) ||
        !client_query(client, &query, add_reason, &account, error) ||
        (sees_absence && !(add_history(&account, client, error) && add_yet_to_enter(&account, client, error))))
        return false;
    print_account(&account);
    *unknown = sees_absence && report_unknown(account.roll);
    return true;
}
