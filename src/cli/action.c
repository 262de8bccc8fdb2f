#include "cli/action.h"
#include "cli/filter.h"
#include "job/state.h"

#include <stdio.h>

const Flag action_flags[] = {
    {ACTION_FLAG_ALL, "a|ll", NULL, "every job that you may change"},
    {ACTION_FLAG_CONSTRAINT, "c|onstraint", "EXPR", "only jobs for which the expression is true; may be repeated"},
    {ACTION_FLAG_REASON, "r|eason", "TEXT", "why, for the job's ad and its log"},
    {0},
};

/* HTCondor answers with a line for each job that is named by its id, and with one line for all the others. */
typedef struct {
    const Action *action;
    Act act;
    bool all;
    Filter *jobs;
    Filter *groups;      /* clusters and owners */
    GString *conditions; /* the constraints as they were typed */
} Request;

static void request_clear(Request *request)
{
    filter_free(request->jobs);
    filter_free(request->groups);
    g_string_free(request->conditions, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool add_constraint(Request *request, const char *text, GError **error)
{
    g_string_append_printf(request->conditions, "%s(%s)", request->conditions->len ? " && " : "", text);
    return filter_add_constraint(request->jobs, text, error) && filter_add_constraint(request->groups, text, error);
}

static bool take_subcode(Request *request, const Arg *arg, GError **error)
{
    int64_t subcode;

    if (!arg_int(arg, 0, INT_MIN, &subcode, error))
        return false;
    if (subcode > INT_MAX)
        return fail(error, "%s can be at most %d", arg->text, INT_MAX);
    request->act.subcode = (int)subcode;
    return true;
}

static bool take(Request *request, const Arg *arg, GError **error)
{
    JobId id;

    switch (arg->id) {
    case ACTION_FLAG_ALL:
        request->all = true;
        return true;
    case ACTION_FLAG_CONSTRAINT:
        return add_constraint(request, arg->values[0], error);
    case ACTION_FLAG_HELD:
        return add_constraint(request, "JobStatus == 5", error);
    case ACTION_FLAG_REASON:
        request->act.reason = arg->values[0];
        return true;
    case ACTION_FLAG_SUBCODE:
        return take_subcode(request, arg, error);
    default:
        filter_add_word(job_id_parse(arg->text, &id) && id.proc != WHOLE_CLUSTER ? request->jobs : request->groups,
                        arg->text);
        return true;
    }
}

static bool read_request(Request *request, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!take(request, &arg, error))
            return false;
    }
    bool has_words = filter_has_words(request->jobs) || filter_has_words(request->groups);
    if (request->all && has_words)
        return fail(error, "give -all or name jobs, not both");
    return request->all || has_words || request->conditions->len ||
           fail(error, "name the jobs to %s: CLUSTER, CLUSTER.PROC, OWNER, -constraint EXPR or -all",
                request->action->verb);
}

static gint64 key_of(JobId id)
{
    return (gint64)id.cluster * ((gint64)INT32_MAX + 1) + id.proc;
}

/* How a job stood just before the action. */
typedef enum { STANDING_GONE, STANDING_ALLOWS, STANDING_REFUSES } Standing;

typedef struct {
    JobAction action;
    GHashTable *standings; /* key_of(id) -> Standing */
} Survey;

static void note_standing(const Ad *job, void *data)
{
    Survey *survey = data;
    gint64 key = key_of(job_id_of(job));
    JobStatus status = job_status(job);
    bool is_leaving = status == JOB_COMPLETED || (status == JOB_REMOVED && survey->action == ACTION_HOLD);
    Standing standing = job_allows(job, survey->action) ? STANDING_ALLOWS
                        : is_leaving                    ? STANDING_GONE
                                                        : STANDING_REFUSES;

    g_hash_table_insert(survey->standings, g_memdup2(&key, sizeof key), GINT_TO_POINTER(standing));
}

static void report_job(const Action *action, JobId id, GHashTable *standings, bool any_changed)
{
    Standing standing = GPOINTER_TO_INT(g_hash_table_lookup(standings, &(gint64){key_of(id)}));

    if (standing == STANDING_ALLOWS && any_changed)
        printf("Job %d.%d %s\n", id.cluster, id.proc, action->done);
    else
        fprintf(stderr, "Job %d.%d %s\n", id.cluster, id.proc,
                standing == STANDING_REFUSES ? action->refused : "not found");
}

/* The jobs change in one step, so that the cores that one gives up do not go to the next on the list. */
static bool act_on_jobs(Request *request, Client *client, ActResult *result, GError **error)
{
    g_autoptr(GHashTable) standings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Query query = {.table = TABLE_QUEUE};

    if (!filter_selection(request->jobs, &query.selection, error) ||
        !client_query(client, &query, note_standing, &(Survey){request->act.action, standings}, error))
        return false;
    request->act.selection = query.selection;
    if (!client_act(client, &request->act, result, error))
        return false;
    if (!result->changed)
        fputc('\n', stderr);
    for (guint i = 0; i < request->jobs->ids->len; i++)
        report_job(request->action, g_array_index(request->jobs->ids, JobId, i), standings, result->changed);
    return true;
}

static void append_alternatives(GString *out, const Filter *groups)
{
    const char *before = "(";

    for (guint i = 0; i < groups->ids->len; i++, before = " || ")
        g_string_append_printf(out, "%sClusterId == %d", before, g_array_index(groups->ids, JobId, i).cluster);
    for (guint i = 0; i < groups->names->len; i++, before = " || ")
        g_string_append_printf(out, "%sOwner == \"%s\"", before, (char *)groups->names->pdata[i]);
    g_string_append_c(out, ')');
}

/* What follows "All jobs". */
static char *describe_groups(const Request *request)
{
    const Filter *groups = request->groups;
    guint words = groups->ids->len + groups->names->len;
    guint clauses = groups->constraints->len + (words > 0);
    g_autoptr(GString) constraint = g_string_new(request->conditions->str);

    if (!clauses)
        return g_strdup("");
    if (words == 1 && clauses == 1 && groups->ids->len)
        return g_strdup_printf(" in cluster %d", g_array_index(groups->ids, JobId, 0).cluster);
    if (words == 1 && clauses == 1)
        return g_strdup_printf(" of user \"%s\"", (char *)groups->names->pdata[0]);
    if (words)
        append_alternatives(g_string_append(constraint, clauses > 1 ? " && " : ""), groups);
    return g_strdup_printf(clauses > 1 ? " matching constraint (%s)" : " matching constraint %s", constraint->str);
}

static bool act_on_groups(Request *request, Client *client, ActResult *result, GError **error)
{
    g_autofree char *which = describe_groups(request);

    if (!filter_selection(request->groups, &request->act.selection, error) ||
        !client_act(client, &request->act, result, error))
        return false;
    if (result->changed)
        printf("All jobs%s have been %s\n", which, request->action->done);
    else
        fprintf(stderr, "\nCouldn't find/%s all jobs%s\n", request->action->verb, which);
    return true;
}

int action_run(const Action *action, Args *args, GError **error)
{
    g_auto(Request) request = {.action = action,
                               .act.action = action->action,
                               .jobs = filter_new(TABLE_QUEUE),
                               .groups = filter_new(TABLE_QUEUE),
                               .conditions = g_string_new(NULL)};
    g_autoptr(Client) client = read_request(&request, args, error) ? client_connect(error) : NULL;
    bool has_jobs = filter_has_words(request.jobs);
    bool has_groups = !has_jobs || filter_has_words(request.groups);
    ActResult jobs = {0};
    ActResult groups = {0};

    if (!client || (has_jobs && !act_on_jobs(&request, client, &jobs, error)) ||
        (has_groups && !act_on_groups(&request, client, &groups, error)))
        return EXIT_FAILURE;
    return (has_jobs && !jobs.changed) || (has_groups && !groups.changed) ? EXIT_FAILURE : EXIT_SUCCESS;
}
