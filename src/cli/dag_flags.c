#include "cli/dag_flags.h"

/* A flag's id says what the flag does, and to which field of DagOptions. */
typedef enum {
    SETS_TEXT = 1,
    ADDS_TEXT,
    SETS_COUNT,
    SETS_NUMBER,
    SETS_BIT, /* to 0 or 1 */
    SETS_ONE,
    SETS_ZERO,
    SETS_TRUE,
    SETS_FALSE,
    SHOWS_VERSION,
    IS_USUAL,
    IS_REFUSED,
    WOULD_SPOOL,
    ACTION_COUNT,
} Action;

#define FIELD(action, field) (int)((action) + ACTION_COUNT * offsetof(DagOptions, field))

const Flag dag_flags[] = {
    {FIELD(SETS_TRUE, force), "f|orce", NULL,
     "start afresh: replace an earlier run's files, and put its rescue files aside"},
    {FIELD(SETS_COUNT, max_jobs), "maxj|obs", "N", "the most nodes with jobs in the queue; 0 for no limit"},
    {FIELD(SETS_COUNT, max_idle), "maxi|dle", "N", "submit no more while N jobs are idle"},
    {FIELD(SETS_COUNT, max_pre), "maxpr|e", "N", "the most PRE scripts at once"},
    {FIELD(SETS_COUNT, max_post), "maxpo|st", "N", "the most POST scripts at once"},
    {FIELD(SETS_COUNT, max_hold), "maxh|old", "N", "the most HOLD scripts at once"},
    {FIELD(SETS_NUMBER, priority), "p|riority", "N", "add N to every node's priority"},
    {FIELD(SETS_TEXT, batch_name), "b|atch-name", "NAME", "the name that condor_q shows for the DAG"},
    {FIELD(SETS_TEXT, batch_name), "batch_name", "NAME", NULL},
    {FIELD(SETS_TEXT, batch_id), "batch-i|d", "ID", "the JobBatchId of the DAG's jobs"},
    {FIELD(SETS_TEXT, config_file), "con|fig", "FILE", "settings for this DAG alone"},
    {FIELD(SETS_TRUE, use_dag_dir), "us|edagdir", NULL, "read each DAG file, and run its nodes, in its own folder"},
    {FIELD(SETS_BIT, auto_rescue), "au|torescue", "0|1", "whether to start from the last rescue file"},
    {FIELD(SETS_COUNT, rescue_from), "dores|cuefrom", "N", "start from rescue file N, and put later ones aside"},
    {FIELD(SETS_TEXT, rescue_file), "res|cuefile", "FILE", "start from this rescue file"},
    {FIELD(SETS_TEXT, save_file), "loa|d_save", "FILE", "start from this save point"},
    {FIELD(SETS_TRUE, recovery), "dorec|overy", NULL, "carry on a run that left no rescue file"},
    {FIELD(SETS_ONE, always_run_post), "alw|aysrunpost", NULL, "run a POST script even if the PRE script failed"},
    {FIELD(SETS_ZERO, always_run_post), "dontal|waysrunpost", NULL, "do not; this is the default"},
    {FIELD(SETS_TEXT, notification), "not|ification", "WHEN", "when to send mail about the DAG itself"},
    {FIELD(SETS_ONE, suppress_notification), "sup|press_notification", NULL, "send no mail about the nodes' jobs"},
    {FIELD(SETS_ZERO, suppress_notification), "dont_s|uppress_notification", NULL,
     "send what they ask for; this is the default"},
    {FIELD(SETS_TRUE, import_env), "im|port_env", NULL, "give the DAG's job the whole of this environment"},
    {FIELD(ADDS_TEXT, included_env), "inc|lude_env", "NAME,NAME", "give it these variables too"},
    {FIELD(ADDS_TEXT, inserted_env), "insert_e|nv", "NAME=VALUE;NAME=VALUE", "set these variables for it"},
    {FIELD(SETS_TRUE, update_submit), "up|date_submit", NULL, "replace DAG.condor.sub, keeping its throttles"},
    {FIELD(SETS_TRUE, recurse), "do_r|ecurse", NULL, "write the SUBDAGs' submit files now, as well as when they start"},
    {FIELD(SETS_FALSE, recurse), "no_r|ecurse", NULL, "do not; this is the default"},
    {FIELD(SETS_COUNT, debug_level), "de|bug", "LEVEL", "how much goes in DAG.dagman.out; 3 by default"},
    {FIELD(SETS_TEXT, outfile_dir), "o|utfile_dir", "FOLDER", "where DAG.dagman.out goes"},
    {FIELD(SETS_TEXT, lock_file), "loc|kfile", "FILE",
     "the lock that keeps a DAG from running twice; DAG.lock by default"},
    {FIELD(SETS_TEXT, dagman_path), "dag|man", "PROGRAM", "another condor_dagman to run"},
    {FIELD(SETS_BIT, submit_method), "submitm|ethod", "0|1",
     "passed on to that program; Kuntur's always submits directly"},
    {FIELD(SETS_TRUE, allow_version_mismatch), "allowv|ersionmismatch", NULL,
     "passed on likewise; Kuntur's accepts any version"},
    {SHOWS_VERSION, "vers|ion", NULL, "print the version"},
    {FIELD(SETS_TRUE, verbose), "v|erbose", NULL, "also report the DAG's size and its configuration file"},
    {0},
};

const Flag submit_dag_flags[] = {
    {FIELD(SETS_TRUE, no_submit), "no_s|ubmit", NULL, "only write DAG.condor.sub"},
    {FIELD(SETS_TRUE, terse), "t|erse", NULL, "print only the job's id"},
    {FIELD(ADDS_TEXT, appended), "a|ppend", "LINE", "add LINE to DAG.condor.sub; may be repeated"},
    {FIELD(SETS_TEXT, inserted_file), "insert_s|ub_file", "FILE", "add the lines of FILE to it"},
    {WOULD_SPOOL, "r|emote", "SERVER", "refused; spool the file that -no_submit writes"},
    {IS_REFUSED, "schedd-a|ddress-file", "FILE", "refused, as are the flags beside it"},
    {IS_REFUSED, "schedd-d|aemon-ad-file", "FILE", NULL},
    {IS_REFUSED, "val|grind", NULL, NULL},
    {0},
};

const Flag dagman_flags[] = {
    {FIELD(ADDS_TEXT, dag_files), "dag", "FILE", "a DAG file; may be repeated"},
    {FIELD(SETS_TRUE, dot_only), "dot", NULL, "write the DOT file and exit"},
    {FIELD(SETS_TRUE, dry_run), "dry|run", NULL, "submit no job"},
    {IS_USUAL, "f", NULL, "stay in the foreground, as it always does"},
    {IS_USUAL, "l", "FOLDER", "taken and not needed, like the flags beside it: they are for HTCondor's daemons"},
    {IS_USUAL, "p", "PORT", NULL},
    {IS_USUAL, "csd|version", "VERSION", NULL},
    {0},
};

static bool read_number(const Arg *arg, int least, int most, int *number, GError **error)
{
    int64_t value;

    if (!arg_int(arg, 0, least, &value, error))
        return false;
    if (value > most)
        return fail(error, "%s needs a number of at most %d, not %s", arg->text, most, arg->values[0]);
    *number = (int)value;
    return true;
}

static bool read_flag(DagOptions *options, const Arg *arg, GError **error)
{
    Action action = arg->id % ACTION_COUNT;
    void *field = (char *)options + arg->id / ACTION_COUNT;

    switch (action) {
    case SETS_TEXT:
        *(const char **)field = arg->values[0];
        return true;
    case ADDS_TEXT:
        g_ptr_array_add(*(GPtrArray **)field, arg->values[0]);
        return true;
    case SETS_COUNT:
    case SETS_NUMBER:
    case SETS_BIT:
        return read_number(arg, action == SETS_NUMBER ? G_MININT : 0, action == SETS_BIT ? 1 : G_MAXINT, field, error);
    case SETS_ONE:
    case SETS_ZERO:
        *(int *)field = action == SETS_ONE;
        return true;
    case SETS_TRUE:
    case SETS_FALSE:
        *(bool *)field = action == SETS_TRUE;
        return true;
    case WOULD_SPOOL:
        return fail(error,
                    "%s is not supported; leave it out if the server sees this folder, or else give -no_submit, list "
                    "the DAG's files with -append 'transfer_input_files = ...', and use `kuntur submit -spool`",
                    arg->text);
    case IS_REFUSED:
        return fail(error, "%s is not supported; KUNTUR_HOME chooses the pool, and -dagman the program", arg->text);
    default:
        return true;
    }
}

static bool check_together(const DagOptions *options, GError **error)
{
    if (!options->dag_files->len)
        return fail(error, "no DAG file is named; --help shows how");
    if ((options->save_file != NULL) + (options->rescue_file != NULL) + (options->rescue_from > 0) > 1)
        return fail(error, "-load_save, -rescuefile and -dorescuefrom each say where to start; give one of them");
    if (options->save_file && options->recovery)
        return fail(error, "-load_save starts a new run, and -dorecovery carries on the last; give one of them");
    return true;
}

DagOptions *dag_flags_read(Args *args, GError **error)
{
    g_autoptr(DagOptions) options = dag_options_new();
    bool wants_version = false;

    for (Arg arg; args_next(args, &arg);) {
        wants_version |= arg.id == SHOWS_VERSION;
        if (arg.id == ARG_WORD)
            g_ptr_array_add(options->dag_files, (char *)arg.text);
        else if (!read_flag(options, &arg, error))
            return NULL;
    }
    if (wants_version)
        exit(cmd_version.run(args, error));
    return check_together(options, error) ? g_steal_pointer(&options) : NULL;
}
