/* kuntur qedit: changes attributes of jobs in the queue. */
#include "cli/filter.h"
#include "cli/roll.h"
#include "cli/this_pool.h"

#include <inttypes.h>
#include <stdio.h>

enum { FLAG_CONSTRAINT = 1, FLAG_OWNER, FLAG_JOB_IDS };

static const Flag flags[] = {
    {FLAG_CONSTRAINT, "c|onstraint", "EXPR", "only jobs for which the expression is true; may be repeated"},
    {FLAG_OWNER, "o|wner", "OWNER", "only this owner's jobs"},
    {FLAG_JOB_IDS, "job|ids", "IDS", "these jobs and clusters, parted by commas"},
    {0},
};

typedef struct {
    Filter *filter;
    Ad *edits;
    const char *unvalued; /* a name whose value is the next word */
} Request;

static bool selects_jobs(const Request *request)
{
    return filter_has_words(request->filter) || request->filter->constraints->len;
}

static bool add_edit(Request *request, const char *name, const char *value, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, "\"%s\" is not an attribute's name, which is letters, digits and _", name);
    Expr *expr = expr_parse(value, SYNTAX_OLD, error);
    if (!expr) {
        g_prefix_error(error, "cannot read the value of %s (a string needs double quotes, as in '\"text\"'): ", name);
        return false;
    }
    ad_set(request->edits, name_intern(name), expr);
    return true;
}

/* Jobs come first: any number of ids, or one owner. */
static bool take_word(Request *request, const Arg *arg, GError **error)
{
    const char *equals = strchr(arg->text, '=');
    JobId id;

    if (request->unvalued)
        return add_edit(request, g_steal_pointer(&request->unvalued), arg->text, error);
    if (*arg->text == '-')
        return fail(error, "there is no flag %s; --help shows what there is", arg->text);
    if (equals) {
        g_autofree char *name = g_strndup(arg->text, equals - arg->text);
        return add_edit(request, g_strstrip(name), equals + 1, error);
    }
    if (!ad_size(request->edits) && (job_id_parse(arg->text, &id) || !selects_jobs(request)))
        filter_add_word(request->filter, arg->text);
    else
        request->unvalued = arg->text;
    return true;
}

static bool take_ids(Request *request, const Arg *arg, GError **error)
{
    g_autofree char *list = g_strdelimit(g_strdup(arg->values[0]), ",", ' ');
    g_autoptr(GArray) ids = job_ids_parse(list, error);

    if (!ids)
        return false;
    g_array_append_vals(request->filter->ids, ids->data, ids->len);
    return ids->len || fail(error, "%s needs at least one job or cluster", arg->text);
}

static bool take(Request *request, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_CONSTRAINT:
        return filter_add_constraint(request->filter, arg->values[0], error);
    case FLAG_OWNER:
        filter_require_name(request->filter, (const char *[]){"Owner", "User", NULL}, arg->values[0]);
        return true;
    case FLAG_JOB_IDS:
        return take_ids(request, arg, error);
    default:
        return take_word(request, arg, error);
    }
}

static bool read_request(Request *request, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!take(request, &arg, error))
            return false;
    }
    if (!selects_jobs(request))
        return fail(error, "name the jobs to edit: CLUSTER, CLUSTER.PROC, OWNER or -constraint EXPR");
    if (request->unvalued)
        return fail(error, "%s must be followed by its value", request->unvalued);
    return ad_size(request->edits) || fail(error, "say what to change: NAME VALUE or NAME=VALUE");
}

/* One wrong id fails the whole edit, as in HTCondor. */
static bool check_ids(Client *client, const GArray *ids, GError **error)
{
    g_autoptr(GArray) absent = roll_call(client, ids, error);

    if (!absent || !absent->len)
        return absent;
    g_autofree char *names = job_ids_format(absent);
    return fail(error, "there is no job %s in the queue. No attributes were set.", names);
}

static bool edit(Client *client, const Request *request, GError **error)
{
    g_autoptr(GArray) attributes = ad_sorted_attributes(request->edits);
    Selection selection;
    ActResult result;

    if (!filter_selection(request->filter, &selection, error) || !check_ids(client, request->filter->ids, error) ||
        !client_edit(client, &selection, request->edits, false, &result, error))
        return false;
    if (!result.changed)
        return fail(error, "no job that you may change matches. No attributes were set.");
    for (guint i = 0; i < attributes->len; i++)
        printf("Set attribute \"%s\" for %" PRId64 " matching jobs.\n",
               name_text(g_array_index(attributes, Attribute, i).name), result.changed);
    return true;
}

static int run(Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);
    g_autoptr(Ad) edits = ad_new(NULL);
    Request request = {.filter = filter, .edits = edits};
    g_autoptr(Client) client = read_request(&request, args, error) ? client_connect(error) : NULL;

    return client && edit(client, &request, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_qedit = {
    .name = "qedit",
    .usage = "[FLAGS] [CLUSTER[.PROC]... | OWNER] {NAME VALUE | NAME=VALUE}...",
    .summary = "Change attributes of jobs in the queue",
    .examples = "kuntur qedit 12.0 RequestMemory 4096\n"
                "kuntur qedit -constraint 'JobStatus == 5' 'JobBatchName=\"retry\"'",
    .details = "A value is an expression, so a string needs its double quotes. The pool's transforms and submit\n"
               "requirements apply afresh. If any job refuses the change, none is changed.",
    .flags = {flags, this_pool_flags},
    .takes_dashed_words = true,
    .run = run,
};
