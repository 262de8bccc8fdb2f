/* condor_submit: hands the jobs of a description to the server as one cluster, or writes out their ads. */
#include "classad/print.h"
#include "cli/args.h"
#include "cli/forewarning.h"
#include "cli/this_pool.h"
#include "client/client.h"
#include "client/shipment.h"
#include "job/attr.h"
#include "submit/submit.h"
#include "wire/dial.h"

#include <signal.h>
#include <stdio.h>

enum {
    FLAG_TERSE = 1,
    FLAG_VERBOSE,
    FLAG_DRY_RUN,
    FLAG_APPEND,
    FLAG_QUEUE,
    FLAG_BATCH_NAME,
    FLAG_FILE,
    FLAG_DISABLE,
    FLAG_UNUSED,
    FLAG_ALLOW_CRLF,
    FLAG_DUMP,
    FLAG_MAX_JOBS,
    FLAG_SPOOL,
    FLAG_REMOTE,
    FLAG_USUAL,
    FLAG_ABSENT,
};

static const Flag flags[] = {
    {FLAG_APPEND, "a|ppend", "LINE", "read LINE just before each queue statement; may be repeated"},
    {FLAG_QUEUE, "q|ueue", "ARGUMENTS...", "the queue statement, for a file that has none"},
    {FLAG_BATCH_NAME, "b|atch-name", "NAME", "the name that condor_q shows for the jobs"},
    {FLAG_FILE, "f|ile", "FILE", "the submit file, for a name that looks like a flag or like NAME=VALUE"},
    {FLAG_TERSE, "te|rse", NULL, "print only the first and the last job id"},
    {FLAG_VERBOSE, "v|erbose", NULL, "print each job's ad"},
    {FLAG_DRY_RUN, "dry|-run", "FILE", "write the ads to FILE (- for standard output), and submit nothing"},
    {FLAG_DISABLE, "di|sable", NULL, "do not check the log, input and output files"},
    {FLAG_UNUSED, "u|nused", NULL, "do not warn of names that nothing uses"},
    {FLAG_ALLOW_CRLF, "allow-crlf|-script", NULL, "accept a script that has Windows line endings"},
    {FLAG_DUMP, "du|mp", "FILE", "like -dry-run, but write every ad whole"},
    {FLAG_MAX_JOBS, "max|jobs", "N", "refuse a description of more than N jobs; 0 for no limit"},
    {FLAG_USUAL, "single|-cluster", NULL, "make one cluster, as every submission does"},
    {FLAG_SPOOL, "sp|ool", NULL, "send the inputs to the server now; transfer_data fetches the outputs"},
    {FLAG_REMOTE, "r|emote", "HOST", "like -spool with -name HOST"},
    {FLAG_ABSENT, "addr", "ADDRESS", "refused: KUNTUR_HOME or KUNTUR_TOKEN_FILE says which pool is meant"},
    {0},
};

/* HTCondor's: a spooled job waits ten days for its outputs to be fetched. */
static const char LEAVE_UNTIL_FETCHED[] =
    "leave_in_queue = JobStatus == 4 && (time() - (CompletionDate ?: time())) < 864000 && "
    "(StageOutFinish ?: 0) < EnteredCurrentStatus";

typedef enum { REPORT_PLAIN, REPORT_TERSE, REPORT_VERBOSE } Report;

typedef struct {
    SubmitOptions options;
    GPtrArray *preset;
    GPtrArray *appended;
    const char *dry_run_file;
    bool dumps;
    int64_t most_jobs;
    Report report;
    bool has_queue;
    Shipment *shipment; /* with -spool */

    Client *client;
    Ad *cluster;
    int cluster_id;
    int jobs;
    FILE *ads; /* what is to be printed waits here, so that a mistake in a late job leaves no output */
} Submit;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static void submit_clear(Submit *submit)
{
    g_ptr_array_unref(submit->preset);
    g_ptr_array_unref(submit->appended);
    g_clear_pointer(&submit->shipment, shipment_free);
    g_clear_pointer(&submit->client, client_free);
    g_clear_pointer(&submit->cluster, ad_unref);
    g_clear_pointer(&submit->ads, fclose);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Submit, submit_clear)

static bool is_assignment(const char *word)
{
    return g_regex_match_simple("^\\+?[\\w.]+\\s*=", word, G_REGEX_RAW, 0);
}

static char *queue_line(const Arg *arg)
{
    GString *line = g_string_new("queue");

    for (int i = 0; i < arg->count; i++)
        g_string_append_printf(line, " %s", arg->values[i]);
    return g_string_free(line, FALSE);
}

/* The attribute, not the command, so that it also wins over a file's +JobBatchName. */
static char *batch_name_line(const char *name)
{
    GString *line = g_string_new("MY.JobBatchName = ");
    g_autoptr(Expr) literal = expr_new_string(name);

    expr_print(line, literal, SYNTAX_OLD);
    return g_string_free(line, FALSE);
}

static bool set_file(Submit *submit, const char *path, GError **error)
{
    if (submit->options.path)
        return fail(error, "%s and %s are two submit files; submit one at a time", submit->options.path, path);
    submit->options.path = path;
    return true;
}

/* The line goes first, so that the user's own leave_in_queue wins. */
static bool choose_spooling(Submit *submit)
{
    if (!submit->shipment) {
        submit->shipment = shipment_new();
        submit->options.spools = true;
        g_ptr_array_insert(submit->preset, 0, g_strdup(LEAVE_UNTIL_FETCHED));
    }
    return true;
}

static bool read_argument(Submit *submit, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_TERSE:
    case FLAG_VERBOSE:
        submit->report = arg->id == FLAG_TERSE ? REPORT_TERSE : REPORT_VERBOSE;
        return true;
    case FLAG_DRY_RUN:
    case FLAG_DUMP:
        submit->dumps = arg->id == FLAG_DUMP;
        submit->dry_run_file = arg->values[0];
        submit->options.dry_run = true;
        return true;
    case FLAG_APPEND:
        g_ptr_array_add(submit->appended, g_strdup(arg->values[0]));
        return true;
    case FLAG_QUEUE:
        g_ptr_array_add(submit->appended, queue_line(arg));
        submit->has_queue = true;
        return true;
    case FLAG_BATCH_NAME:
        g_ptr_array_add(submit->appended, batch_name_line(arg->values[0]));
        return true;
    case FLAG_DISABLE:
        submit->options.skip_file_checks = true;
        return true;
    case FLAG_UNUSED:
        submit->options.allow_unused = !submit->options.allow_unused;
        return true;
    case FLAG_ALLOW_CRLF:
        submit->options.allow_crlf_script = true;
        return true;
    case FLAG_MAX_JOBS:
        return arg_int(arg, 0, 0, &submit->most_jobs, error);
    case FLAG_SPOOL:
        return choose_spooling(submit);
    case FLAG_REMOTE:
        return this_pool_check(arg->values[0], error) && choose_spooling(submit);
    case FLAG_USUAL:
        return true;
    case FLAG_ABSENT:
        return fail(error, "%s is not supported; name the pool with KUNTUR_HOME or KUNTUR_TOKEN_FILE", arg->text);
    case FLAG_FILE:
        return set_file(submit, arg->values[0], error);
    default:
        if (!is_assignment(arg->text))
            return set_file(submit, arg->text, error);
        g_ptr_array_add(submit->preset, g_strdup(arg->text));
        return true;
    }
}

static bool read_arguments(Submit *submit, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!read_argument(submit, &arg, error))
            return false;
    }
    if (!submit->options.path && submit->has_queue)
        return fail(error, "-queue takes every word after it, so name the submit file first");
    /* Otherwise `-dry-run job.sub` would wait for input, and then overwrite the file that was meant to be read. */
    if (!submit->options.path && submit->dry_run_file)
        return fail(error, "-dry-run takes the file to write; name the submit file as well, or - for standard input");
    if (!submit->options.path)
        submit->options.path = "-";
    submit->options.preset = (const char *const *)submit->preset->pdata;
    submit->options.appended = (const char *const *)submit->appended->pdata;
    return true;
}

static bool begin_cluster(void *data, int *cluster, GError **error)
{
    Submit *submit = data;

    if ((submit->dry_run_file || submit->report == REPORT_VERBOSE) && !(submit->ads = tmpfile()))
        return fail_errno(error, "cannot create a temporary file for the ads");
    if (submit->dry_run_file)
        submit->cluster_id = 1;
    else if (!(submit->client = client_connect(error)) ||
             !client_begin_cluster(submit->client, &submit->cluster_id, error))
        return false;
    *cluster = submit->cluster_id;
    return true;
}

static void print_own_attributes(GString *out, const Ad *ad)
{
    for (size_t i = 0; i < ad_size(ad); i++) {
        g_string_append_c(g_string_append(out, name_text(ad_attribute(ad, i)->name)), '=');
        expr_print(out, ad_attribute(ad, i)->expr, SYNTAX_OLD);
        g_string_append_c(out, '\n');
    }
}

/* A dry run shows the first job whole, and of the others what differs. */
static void record_ad(const Submit *submit, const Ad *job)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (submit->dumps) {
        ad_print_long(text, job);
        g_string_append_c(text, '\n');
    } else if (submit->dry_run_file) {
        if (!submit->jobs)
            print_own_attributes(text, submit->cluster);
        print_own_attributes(text, job);
        g_string_append_c(text, '\n');
    } else {
        g_string_printf(text, "\n** Proc %d.%d:\n", submit->cluster_id, submit->jobs);
        ad_print_long(text, job);
    }
    fputs(text->str, submit->ads);
}

static bool add_job(void *data, const Ad *job, GError **error)
{
    Submit *submit = data;

    if (submit->most_jobs && submit->jobs == submit->most_jobs)
        return fail(error, "the description has more jobs than the %d that -maxjobs allows", submit->jobs);
    if (!submit->cluster)
        submit->cluster = ad_ref(ad_parent(job));
    if (submit->ads)
        record_ad(submit, job);
    if (submit->shipment && submit->client)
        shipment_add_job(submit->shipment, job);
    submit->jobs++;
    return !submit->client || client_add_job(submit->client, job, error);
}

static bool copy_ads(FILE *ads, FILE *out)
{
    char block[BUFSIZ];

    rewind(ads);
    for (size_t length; (length = fread(block, 1, sizeof block, ads));)
        fwrite(block, 1, length, out);
    return !ferror(ads) && fflush(out) == 0 && !ferror(out);
}

static bool check_remote_folder(const Submit *submit, GError **error)
{
    const char *folder = ad_get_string(submit->cluster, ATTR(Iwd), "");
    bool found = false;

    return shipment_probe(submit->cluster_id, folder, &found, error) &&
           (found || fail(error,
                          "the server cannot enter %s; submit with -spool to send the files there, and fetch the "
                          "outputs with transfer_data, or with -disable if only the workers need that folder",
                          folder));
}

static bool provide_files(const Submit *submit, GError **error)
{
    if (submit->shipment) {
        signal(SIGPIPE, SIG_IGN);
        return shipment_send(submit->shipment, submit->cluster_id, error);
    }
    return !dial_token_file() || submit->options.skip_file_checks || check_remote_folder(submit, error);
}

static bool commit_cluster(const Submit *submit, GPtrArray *warnings, GError **error)
{
    g_auto(GStrv) remarks = NULL;

    if (!provide_files(submit, error) || !client_commit(submit->client, submit->cluster, &remarks, error))
        return false;
    for (char **remark = remarks; remark && *remark; remark++)
        g_ptr_array_add(warnings, g_strdup(*remark));
    return true;
}

static bool commit(const Submit *submit, GPtrArray *warnings, GError **error)
{
    const char *path = submit->dry_run_file;

    if (submit->ads && (fflush(submit->ads) != 0 || ferror(submit->ads)))
        return fail_errno(error, "cannot write the ads to a temporary file");
    if (submit->client)
        return commit_cluster(submit, warnings, error);
    if (!path)
        return true;

    bool to_output = g_str_equal(path, "-");
    g_autoptr(FILE) file = to_output ? NULL : fopen(path, "we");
    if ((!to_output && !file) || (submit->ads && !copy_ads(submit->ads, to_output ? stdout : file)))
        return fail_errno(error, "cannot write %s", path);
    return true;
}

/* Workflow engines parse these lines to the letter. */
static void print_report(const Submit *submit)
{
    if (submit->report == REPORT_TERSE) {
        printf("%d.0 - %d.%d\n", submit->cluster_id, submit->cluster_id, submit->jobs - 1);
    } else if (submit->report == REPORT_VERBOSE && submit->client) {
        printf("Submitting job(s)");
        copy_ads(submit->ads, stdout);
        putchar('\n');
    } else {
        g_autofree char *dots = g_strnfill(submit->jobs, '.');
        printf("%s job(s)%s\n%d job(s) %s to cluster %d.\n", submit->client ? "Submitting" : "Dry-Run", dots,
               submit->jobs, submit->client ? "submitted" : "dry-run", submit->cluster_id);
    }
}

static int run(Args *args, GError **error)
{
    g_auto(Submit) submit = {.preset = g_ptr_array_new_null_terminated(0, g_free, TRUE),
                             .appended = g_ptr_array_new_null_terminated(0, g_free, TRUE)};
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Config) config = NULL;

    if (!read_arguments(&submit, args, error) || !(config = config_load(READER_SUBMIT, error)))
        return EXIT_FAILURE;
    submit.options.owner = dial_user();

    /* Warnings speak of jobs that were queued; beside a refusal they would only bury it. */
    if (!submit_jobs(&submit.options, config, &(JobSink){begin_cluster, add_job, &submit}, warnings, error) ||
        !commit(&submit, warnings, error))
        return EXIT_FAILURE;
    if (submit.client && !args_as_htcondor(args))
        forewarning_add(warnings, submit.client, submit.cluster_id, submit.jobs);
    for (guint i = 0; i < warnings->len; i++)
        fprintf(stderr, "%s: warning: %s\n", args_program(args), (char *)warnings->pdata[i]);
    if (submit.jobs)
        print_report(&submit);
    return EXIT_SUCCESS;
}

const Command cmd_submit = {
    .name = "submit",
    .usage = "[FLAGS] [NAME=VALUE...] [FILE]",
    .summary = "Queue the jobs that a submit file describes",
    .examples = "kuntur submit sweep.sub\n"
                "kuntur submit sweep.sub seed=7 -append 'request_memory = 4G'\n"
                "kuntur submit convert.sub -queue input matching files '*.wav'",
    .details = "With no FILE, or with -, the description is read from standard input. NAME=VALUE is read before it.\n"
               "Either every job is queued, as one cluster, or none is.",
    .flags = {flags, this_pool_flags},
    .usual_flags = "append queue batch-name terse dry-run spool",
    .run = run,
};
