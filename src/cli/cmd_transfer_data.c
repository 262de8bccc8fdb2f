/* condor_transfer_data: fetches the outputs and event logs of spooled jobs, and lets the completed ones leave. */
#include "cli/action.h"
#include "cli/filter.h"
#include "client/shipment.h"
#include "job/attr.h"
#include "job/match.h"
#include "job/state.h"
#include "sandbox/spooled.h"
#include "wire/dial.h"

#include <signal.h>
#include <stdio.h>

enum { FLAG_ALL = 1, FLAG_CONSTRAINT };

static const Flag flags[] = {
    {FLAG_ALL, "a|ll", NULL, "all your spooled jobs"},
    {FLAG_CONSTRAINT, "c|onstraint", "EXPR", "only jobs for which the expression is true; may be repeated"},
    {0},
};

typedef struct {
    const char *program;
    const char *user;
    GHashTable *logs; /* the set of those that have come, by their paths in the spool */
    GArray *released; /* of JobId: the user's completed jobs whose files have all come */
    bool failed;
} Fetch;

static bool read_filter(Filter *filter, Args *args, GError **error)
{
    bool all = false;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == FLAG_ALL)
            all = true;
        else if (arg.id != FLAG_CONSTRAINT)
            filter_add_word(filter, arg.text);
        else if (!filter_add_constraint(filter, arg.values[0], error))
            return false;
    }
    if (all && filter_has_words(filter))
        return fail(error, "give -all or name jobs, not both");
    return all || filter_has_words(filter) || filter->constraints->len ||
           fail(error, "name the jobs: CLUSTER, CLUSTER.PROC, OWNER, -constraint EXPR or -all");
}

static void keep_job(const Ad *job, void *jobs)
{
    g_ptr_array_add(jobs, job_as_started(job));
}

/* An administrator must not write, with an administrator's rights, to paths that someone else has chosen. */
static Ad *destinations(const Ad *job, bool is_own)
{
    if (is_own)
        return spooled_as_submitted(job);

    g_autofree char *here = g_get_current_dir();
    g_autofree char *name = g_strdup_printf("%d.%d", job_id_of(job).cluster, job_id_of(job).proc);
    return spooled_into_folder(job, here, name);
}

/* A log that many jobs share is fetched once. It has the last event of each job that was listed as complete. */
static bool fetch_job(Fetch *fetch, const Ad *job, GError **error)
{
    bool is_own = g_str_equal(ad_get_string(job, ATTR(Owner), ""), fetch->user);
    g_autoptr(Ad) home = destinations(job, is_own);
    const char *log = ad_get_string(job, ATTR(UserLog), "");
    JobId id = job_id_of(job);

    if (!shipment_fetch_outputs(home, error) ||
        (!g_hash_table_contains(fetch->logs, log) && !shipment_fetch_log(home, error)))
        return false;
    g_hash_table_add(fetch->logs, g_strdup(log));
    if (job_status(job) != JOB_COMPLETED)
        fprintf(stderr, "%s: warning: job %d.%d has not completed, so more may come\n", fetch->program, id.cluster,
                id.proc);
    else if (is_own)
        g_array_append_val(fetch->released, id);
    return true;
}

static void try_job(void *job, void *data)
{
    Fetch *fetch = data;
    g_autoptr(GError) error = NULL;

    if (fetch_job(fetch, job, &error))
        return;
    fprintf(stderr, "%s: job %d.%d: %s\n", fetch->program, job_id_of(job).cluster, job_id_of(job).proc, error->message);
    fetch->failed = true;
}

/* The usual leave_in_queue of a spooled job compares this time with that of its completion. */
static bool release(Client *client, const GArray *ids, GError **error)
{
    g_autoptr(Ad) edits = ad_new(NULL);

    ad_set(edits, name_intern("StageOutFinish"), expr_parse("max({time(), EnteredCurrentStatus})", SYNTAX_NEW, NULL));
    return !ids->len || client_edit(client, &(Selection){.ids = ids}, edits, true, &(ActResult){0}, error);
}

static int run(Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);
    g_autoptr(Client) client = read_filter(filter, args, error) ? client_connect(error) : NULL;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_autoptr(GHashTable) logs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) released = g_array_new(FALSE, FALSE, sizeof(JobId));
    Fetch fetch = {args_program(args), dial_user(), logs, released, false};
    Query query = {.table = TABLE_QUEUE};

    if (!client)
        return EXIT_FAILURE;
    if (!filter_has_words(filter))
        filter_add_name(filter, fetch.user);
    filter_require(filter, "KunturSpool isnt undefined");
    if (!filter_selection(filter, &query.selection, error) || !client_query(client, &query, keep_job, jobs, error))
        return EXIT_FAILURE;
    puts("Fetching data files...");
    if (!jobs->len)
        fprintf(stderr, "%s: warning: no spooled job in the queue matches\n", fetch.program);
    signal(SIGPIPE, SIG_IGN);
    g_ptr_array_foreach(jobs, try_job, &fetch);
    return release(client, released, error) && !fetch.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_transfer_data = {
    .name = "transfer_data",
    .usage = ACTION_USAGE,
    .summary = "Fetch the outputs of jobs that were submitted with -spool",
    .examples = "kuntur transfer_data 12\n"
                "kuntur transfer_data -constraint 'JobStatus == 4'",
    .details = "Outputs and the event log go where the submit file said, and a completed job then leaves the queue.\n"
               "An administrator gets another user's files in the folder CLUSTER.PROC, and that job stays.",
    .flags = {flags, this_pool_flags},
    .run = run,
};
