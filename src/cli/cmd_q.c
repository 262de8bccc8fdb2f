/* kuntur q: the jobs in the queue. */
#include "base/home.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/batches.h"
#include "cli/cells.h"
#include "cli/explain.h"
#include "cli/lineage.h"
#include "job/attr.h"
#include "wire/dial.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FLAG_BATCH = LISTING_FLAGS_END,
    FLAG_NO_BATCH,
    FLAG_IDLE,
    FLAG_RUN,
    FLAG_HOLD,
    FLAG_TOTALS,
    FLAG_ALL_USERS,
    FLAG_SUBMITTER,
    FLAG_ANALYZE,
    FLAG_IO,
    FLAG_DAG,
    FLAG_CPU_TIME,
    FLAG_CURRENT_RUN,
    FLAG_FACTORY,
    FLAG_USUAL,
};

static const Flag flags[] = {
    {FLAG_BATCH, "ba|tch", NULL, "a row for each batch or cluster (the default)"},
    {FLAG_NO_BATCH, "nob|atch", NULL, "a row for each job"},
    {FLAG_IDLE, "idl|e", NULL, "the jobs that wait, and what they ask for"},
    {FLAG_RUN, "r|un", NULL, "the jobs that run, and where"},
    {FLAG_HOLD, "ho|ld", NULL, "the jobs on hold, and why"},
    {FLAG_HOLD, "held", NULL, NULL},
    {FLAG_TOTALS, "tot|als", NULL, "only the number of jobs in each state"},
    {FLAG_ALL_USERS, "al|lusers", NULL, "everyone's jobs (the default for root and the pool's owner)"},
    {FLAG_SUBMITTER, "sub|mitter", "NAME", "the jobs charged to this submitter"},
    {FLAG_FACTORY, "fac|tory", NULL, "the clusters whose jobs enter the queue a few at a time"},
    {FLAG_ANALYZE, "an|alyze", "[:OPTIONS]", "why the jobs are not running, as `kuntur why` says it"},
    {FLAG_ANALYZE, "bet|ter-analyze", "[:OPTIONS]", NULL},
    {FLAG_IO, "io", NULL, "the jobs that have moved files, and how much"},
    {FLAG_DAG, "dag", NULL, "with -nobatch, a workflow's nodes by name under its own job"},
    {FLAG_CPU_TIME, "cp|utime", NULL, "CPU_TIME in the place of RUN_TIME"},
    {FLAG_CURRENT_RUN, "cu|rrentrun", NULL, "only the present run in RUN_TIME"},
    {LISTING_FILE, "joba|ds", "FILE", "read the jobs from FILE, as -long printed them"},
    {FLAG_USUAL, "g|lobal", NULL, "as always: the pool's one queue, brief errors, rows as they come"},
    {FLAG_USUAL, "ex|pert", NULL, NULL},
    {FLAG_USUAL, "str|eam-results", NULL, NULL},
    {0},
};

typedef struct {
    int layout;      /* FLAG_BATCH, FLAG_NO_BATCH or 0 */
    JobStatus state; /* 0 for any */
    int time_column; /* FLAG_CPU_TIME, FLAG_CURRENT_RUN or 0 */
    bool totals_only;
    bool all_users;
    bool analyzes;
    bool shows_io;
    bool shows_nodes;
    bool as_htcondor; /* with no reasons in the table, no estimates, and no batch names as arguments */
} Options;

static void cell_aligned_id(GString *out, const Ad *job, Name attribute G_GNUC_UNUSED)
{
    JobId id = job_id_of(job);

    g_string_append_printf(out, "%4d.%d", id.cluster, id.proc);
}

static void cell_hold_codes(GString *out, const Ad *job, Name attribute G_GNUC_UNUSED)
{
    int64_t subcode = ad_get_int(job, ATTR(HoldReasonSubCode), 0);

    g_string_append_printf(out, "%4" PRId64, ad_get_int(job, ATTR(HoldReasonCode), 0));
    if (subcode)
        g_string_append_printf(out, "/%" PRId64, subcode);
}

static const Column job_columns[] = {
    {" ID", -8, cell_aligned_id, NULL},
    {"OWNER", -14, cell_value, &ATTR(Owner)},
    {"SUBMITTED", 11, cell_date, &ATTR(QDate)},
    {"RUN_TIME", 12, cell_job_run_time, NULL},
    {"ST", -2, cell_job_state, NULL},
    {"PRI", -3, cell_value, &ATTR(JobPrio)},
    {"SIZE", 4, cell_job_size, NULL},
    {"CMD", -1, cell_job_command, NULL},
    {0},
};

static const Column idle_columns[] = {
    {" ID", -8, cell_aligned_id, NULL},
    {"OWNER", -14, cell_value, &ATTR(Owner)},
    {"UNIVERSE", -9, cell_universe, &ATTR(JobUniverse)},
    {"CPUS", 4, cell_value, &ATTR(RequestCpus)},
    {"MEMORY", 6, cell_value, &ATTR(RequestMemory)},
    {"STARTS", 6, cell_value, &ATTR(NumJobStarts)},
    {"LAST_HOST", -1, cell_value, &ATTR(LastRemoteHost)},
    {0},
};

static const Column running_columns[] = {
    {" ID", -8, cell_aligned_id, NULL},
    {"OWNER", -14, cell_value, &ATTR(Owner)},
    {"SUBMITTED", 11, cell_date, &ATTR(QDate)},
    {"RUN_TIME", 12, cell_job_run_time, NULL},
    {"HOST(S)", -1, cell_value, &ATTR(RemoteHost)},
    {0},
};

static const Column held_columns[] = {
    {" ID", -8, cell_aligned_id, NULL},
    {"OWNER", -14, cell_value, &ATTR(Owner)},
    {"HELD_SINCE", -11, cell_date, &ATTR(EnteredCurrentStatus)},
    {"CODE/SUB", -8, cell_hold_codes, NULL},
    {"HOLD_REASON", -1, cell_value, &ATTR(HoldReason)},
    {0},
};

static const Column io_columns[] = {
    {" ID", -8, cell_aligned_id, NULL},
    {"OWNER", -14, cell_value, &ATTR(Owner)},
    {"RUNS", 4, cell_whole, &ATTR(NumJobStarts)},
    {"ST", -2, cell_job_state, NULL},
    {"INPUT", 9, cell_bytes, &ATTR(BytesRecvd)},
    {"OUTPUT", 9, cell_bytes, &ATTR(BytesSent)},
    {0},
};

static const Column *const columns_of_state[] = {
    [0] = job_columns, [JOB_IDLE] = idle_columns, [JOB_RUNNING] = running_columns, [JOB_HELD] = held_columns};

/* A copy for the caller to free. */
static Column *choose_columns(const Options *options)
{
    const Column *usual = options->shows_io ? io_columns : columns_of_state[options->state];
    GArray *chosen = g_array_new(TRUE, TRUE, sizeof(Column));

    for (; usual->heading; usual++) {
        Column column = *usual;
        if (column.cell == cell_job_run_time && options->time_column == FLAG_CPU_TIME)
            column = (Column){"CPU_TIME", column.width, cell_job_cpu_time, NULL};
        if (column.cell == cell_job_run_time && options->time_column == FLAG_CURRENT_RUN)
            column.cell = cell_job_current_run_time;
        if (column.attribute == &ATTR(Owner) && options->shows_nodes)
            column = (Column){"OWNER/NODENAME", -17, cell_owner_or_node, column.attribute};
        g_array_append_val(chosen, column);
    }
    return (Column *)g_array_free(chosen, FALSE);
}

/* Returns whether there was cause. */
static bool warn_of_log(const Ad *job)
{
    const char *trouble = ad_get_string(job, ATTR(KunturLogTrouble), NULL);

    if (!trouble)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    printable_append(text, trouble, SIZE_MAX);
    fprintf(stderr, "WARNING: job %d.%d has ended, but the server %s\n", job_id_of(job).cluster, job_id_of(job).proc,
            text->str);
    return true;
}

/* Counts jobs on their way to a table. */
typedef struct {
    int64_t jobs;
    int64_t in_state[JOB_SUSPENDED + 1];
    RowHandler *next; /* may be NULL */
    void *next_data;
    bool has_warned;
} Tally;

static void tally_add(const Ad *job, void *data)
{
    Tally *tally = data;
    uint64_t state = ad_get_int(job, ATTR(JobStatus), 0);
    int counts = batches_is_dag(job) ? 0 : row_job_count(job);

    tally->has_warned = tally->has_warned || warn_of_log(job);
    tally->jobs += counts;
    if (state < G_N_ELEMENTS(tally->in_state))
        tally->in_state[state] += counts;
    if (tally->next)
        tally->next(job, tally->next_data);
}

static void tally_print(const Tally *tally, const char *whose, const char *end)
{
    const int64_t *count = tally->in_state;

    printf("Total for %s: %" PRId64 " jobs; %" PRId64 " completed, %" PRId64 " removed, %" PRId64 " idle, %" PRId64
           " running, %" PRId64 " held, %" PRId64 " suspended%s",
           whose, tally->jobs, count[JOB_COMPLETED], count[JOB_REMOVED], count[JOB_IDLE], count[JOB_RUNNING],
           count[JOB_HELD], count[JOB_SUSPENDED], end);
}

/* Workflow engines ask after their jobs one id at a time, which must not cost a pass over the whole queue. */
static bool print_totals(Listing *listing, const Tally *listed, GError **error)
{
    const Filter *filter = listing->filter;
    bool is_narrowed = filter->names->len || filter->constraints->len || listing->limit;
    g_autoptr(GArray) attributes = batches_attributes();
    Query all = {.table = TABLE_QUEUE, .attributes = attributes, .folds = true};
    Tally everyone = {.has_warned = true};

    tally_print(listed, "query", " \n");
    if (filter->ids->len || listing->file) {
        putchar('\n');
        return true;
    }
    if (is_narrowed && !client_query(listing->client, &all, tally_add, &everyone, error))
        return false;
    tally_print(is_narrowed ? &everyone : listed, "all users", "\n\n");
    return true;
}

static bool lists_whole_clusters(const Listing *listing)
{
    const GArray *ids = listing->filter->ids;

    for (guint i = 0; i < ids->len; i++) {
        if (g_array_index(ids, JobId, i).proc != WHOLE_CLUSTER)
            return false;
    }
    return !listing->filter->constraints->len && !listing->limit;
}

/* For a tally whose jobs go no further than to the batches. */
static bool fetch_summary(Listing *listing, Tally *tally, GError **error)
{
    g_autoptr(GArray) attributes = batches_attributes();

    return listing_fetch_excerpt(listing, attributes, true, tally_add, tally, error);
}

static bool print_totals_as_ad(Listing *listing, GError **error)
{
    static const char *const names[] = {
        [JOB_IDLE] = "Idle",           [JOB_RUNNING] = "Running", [JOB_REMOVED] = "Removed",
        [JOB_COMPLETED] = "Completed", [JOB_HELD] = "Held",       [JOB_SUSPENDED] = "Suspended"};
    g_autoptr(Ad) totals = ad_new(NULL);
    Tally tally = {0};

    if (!fetch_summary(listing, &tally, error))
        return false;
    ad_set_int(totals, name_intern("Jobs"), tally.jobs);
    for (size_t state = 0; state < G_N_ELEMENTS(names); state++) {
        if (names[state])
            ad_set_int(totals, name_intern(names[state]), tally.in_state[state]);
    }
    printer_print(totals, listing->printer);
    printer_finish(listing->printer, true);
    return true;
}

static bool print_batches(Listing *listing, const Options *options, Tally *tally, GError **error)
{
    g_autoptr(Batches) batches = batches_new();

    *tally = (Tally){.next = batches_add, .next_data = batches};
    if (!fetch_summary(listing, tally, error))
        return false;
    if (listing->client && !options->as_htcondor && !batches_ask_reasons(batches, listing->client, error))
        return false;
    batches_print(batches, lists_whole_clusters(listing), listing->line_width);
    return true;
}

static bool print_jobs(Listing *listing, const Options *options, Tally *tally, GError **error)
{
    g_autofree Column *columns = choose_columns(options);
    g_autoptr(Grid) grid = listing_grid(listing, columns);

    *tally = (Tally){.next = grid_add_ad, .next_data = grid};
    return (options->shows_nodes ? lineage_fetch : listing_fetch)(listing, tally_add, tally, error);
}

static void print_banner(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%m/%d/%y %H:%M:%S");
    g_autofree char *server = this_pool_describe();

    printf("\n\n-- Schedd: %s @ %s\n", server, date);
}

static bool is_in_batches(const Options *options)
{
    return options->layout ? options->layout == FLAG_BATCH : !options->state && !options->shows_io;
}

static bool print_table(Listing *listing, const Options *options, GError **error)
{
    bool in_batches = is_in_batches(options);
    Tally tally = {0};

    print_banner();
    if (options->totals_only)
        return fetch_summary(listing, &tally, error) && print_totals(listing, &tally, error);
    if (in_batches ? !print_batches(listing, options, &tally, error) : !print_jobs(listing, options, &tally, error))
        return false;
    if (!in_batches && (options->state == JOB_IDLE || options->state == JOB_RUNNING))
        return true;
    putchar('\n');
    return print_totals(listing, &tally, error);
}

static bool print_custom_table(Listing *listing, GError **error)
{
    PrintFormat *format = listing->print_format;
    Tally tally = {.next = print_format_add, .next_data = format};

    if (print_format_has_title(format))
        print_banner();
    print_format_begin(format);
    if (!listing_fetch(listing, tally_add, &tally, error))
        return false;
    print_format_end(format);
    if (!print_format_has_summary(format))
        return true;
    putchar('\n');
    return print_totals(listing, &tally, error);
}

static bool take_state(Options *options, JobStatus state, GError **error)
{
    if (options->state && options->state != state)
        return fail(error, "give only one of -idle, -run and -hold");
    options->state = state;
    return true;
}

static bool take(Listing *listing, Options *options, const Arg *arg, GError **error)
{
    static const char *const charged_to[] = {"AccountingGroup ?: Owner", "AcctGroupUser ?: Owner",
                                             "strcat(AccountingGroup ?: Owner, \"@\", splitUserName(User)[1])", NULL};

    switch (arg->id) {
    case FLAG_BATCH:
    case FLAG_NO_BATCH:
        options->layout = arg->id;
        return true;
    case FLAG_IDLE:
        return take_state(options, JOB_IDLE, error);
    case FLAG_RUN:
        return take_state(options, JOB_RUNNING, error);
    case FLAG_HOLD:
        return take_state(options, JOB_HELD, error);
    case FLAG_CPU_TIME:
    case FLAG_CURRENT_RUN:
        options->time_column = arg->id;
        return true;
    case FLAG_FACTORY:
        filter_require(listing->filter, "!isUndefined(JobMaterializeLimit ?: JobMaterializeMaxIdle)");
        return true;
    case FLAG_ANALYZE:
        options->analyzes = true;
        return !*arg->options || g_str_equal(arg->options, "priority") ||
               fail(error, "%s has no such form; `kuntur why` with no id sums up the waiting jobs", arg->text);
    case FLAG_SUBMITTER:
        filter_require_name(listing->filter, charged_to, arg->values[0]);
        options->all_users = true;
        return true;
    default:
        options->totals_only |= arg->id == FLAG_TOTALS;
        options->all_users |= arg->id == FLAG_ALL_USERS;
        options->shows_io |= arg->id == FLAG_IO;
        options->shows_nodes |= arg->id == FLAG_DAG;
        return arg->id >= LISTING_FLAGS_END || listing_take(listing, arg, error);
    }
}

static bool administers_pool(void)
{
    struct stat home;

    if (dial_token_file())
        return false;
    return geteuid() == 0 || (stat(home_directory(), &home) == 0 && home.st_uid == geteuid());
}

static void narrow(Listing *listing, const Options *options)
{
    Filter *filter = listing->filter;

    if (options->state)
        filter_require(filter, "JobStatus == %d || JobStatus == %d", (int)options->state,
                       options->state == JOB_RUNNING ? JOB_SUSPENDED : (int)options->state);
    if (options->shows_io)
        filter_require(filter, "BytesSent > 0 || BytesRecvd > 0");
    if (!options->as_htcondor && filter_has_words(filter))
        filter_allow_batches(filter, options->all_users ? NULL : dial_user());
    if (!options->all_users && !listing->file && !filter_has_words(filter) && !administers_pool())
        filter_add_name(filter, dial_user());
}

static bool print_answer(Listing *listing, const Options *options, GError **error)
{
    if (options->analyzes && (listing->file || listing->limit || listing_is_custom(listing)))
        return fail(error, "an analysis is of the live queue and in sentences; `kuntur why -json` is for scripts");
    if (!listing_connect(listing, error))
        return false;
    if (options->analyzes)
        return explain_jobs(listing->client, listing->filter,
                            options->as_htcondor ? EXPLAIN_PLAINLY : EXPLAIN_WITH_ESTIMATES, &(bool){false}, error);
    if (listing->client && (options->shows_nodes || (is_in_batches(options) && !listing_is_custom(listing))) &&
        !batches_include_nodes(listing->client, listing->filter->ids, error))
        return false;
    if (printer_is_chosen(listing->printer) && !options->totals_only)
        return listing_print(listing, error);
    if (printer_is_chosen(listing->printer) && !options->as_htcondor)
        return print_totals_as_ad(listing, error);
    if (listing->print_format && !options->totals_only)
        return print_custom_table(listing, error);
    return print_table(listing, options, error);
}

static int run(Args *args, GError **error)
{
    g_autoptr(Listing) listing = listing_new(TABLE_QUEUE, args);
    Options options = {.as_htcondor = args_as_htcondor(args)};

    for (Arg arg; args_next(args, &arg);) {
        if (!take(listing, &options, &arg, error))
            return EXIT_FAILURE;
    }
    narrow(listing, &options);
    return print_answer(listing, &options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_q = {
    .name = "q",
    .usage = "[FLAGS] [CLUSTER[.PROC] | OWNER]...",
    .summary = "List the jobs in the queue",
    .examples = "kuntur q  # a row for each batch, and why it waits\n"
                "kuntur q -hold  # those on hold, and why\n"
                "kuntur q 12 -af:j JobStatus RemoteHost\n"
                "kuntur q -constraint 'RequestMemory > 4096' -json",
    .details = "A job that has ended is in `kuntur history`; asking for it here prints no row and is no "
               "error.\n"
               "`kuntur q`, but not condor_q, also takes the name of a batch of yours.\n\n" LISTING_HELP,
    .flags = {flags, listing_flags, this_pool_flags},
    .usual_flags = "allusers nobatch run hold dag constraint af long json",
    .run = run,
};
