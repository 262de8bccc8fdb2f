#include "cli/action.h"
#include "cli/filter.h"
#include "cli/roll.h"
#include "job/attr.h"
#include "job/state.h"

#include <stdio.h>

const Flag action_flags[] = {
    {ACTION_FLAG_ALL, "a|ll", NULL, "every job that you may change"},
    {ACTION_FLAG_CONSTRAINT, "c|onstraint", "EXPR", "only jobs for which the expression is true; may be repeated"},
    {0},
};

/* HTCondor answers with a line for each job that is named by its id, and with one line for all the others. */
typedef struct {
    const Action *action;
    Act act;
    bool all;
    bool only_held;
    bool has_groups;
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
    return filter_add_constraint(request->groups, text, error);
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
        request->only_held = true;
        return true;
    case ACTION_FLAG_FORCE:
        request->action = request->action->forced ? request->action->forced : request->action;
        return true;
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
    request->act.action = request->action->action;
    if (request->all && has_words)
        return fail(error, "give -all or name jobs, not both");
    request->has_groups =
        !filter_has_words(request->jobs) || filter_has_words(request->groups) || request->conditions->len;
    if (filter_has_words(request->jobs) && request->conditions->len)
        fputs("Warning, -constraint is ignored for fully qualified job ids\n", stderr);
    if (request->only_held) {
        filter_require(request->jobs, "JobStatus == %d", JOB_HELD);
        return add_constraint(request, "JobStatus == 5", error);
    }
    return request->all || has_words || request->conditions->len ||
           fail(error, "name the jobs to %s: CLUSTER, CLUSTER.PROC, OWNER, -constraint EXPR or -all",
                request->action->verb);
}

/* How the jobs named by id stood just before the action. The rest were not there, or were leaving. */
typedef struct {
    JobAction action;
    Roll *allowing;
    Roll *refusing;
    Roll *kept; /* ended, but kept in the queue, where they cannot be held */
} Survey;

static void note_standing(const Ad *job, void *data)
{
    Survey *survey = data;
    JobStatus status = job_status(job);
    bool has_ended = status == JOB_COMPLETED || (status == JOB_REMOVED && survey->action == ACTION_HOLD);
    bool is_kept = ad_get_bool(job, ATTR(LeaveJobInQueue), false);

    if (job_allows(job, survey->action))
        roll_mark(job, survey->allowing);
    else if (!has_ended || (is_kept && survey->action != ACTION_HOLD))
        roll_mark(job, survey->refusing);
    else if (is_kept)
        roll_mark(job, survey->kept);
}

/* A removed job leaves the queue as soon as it can, which may be before `rm -forcex` comes to force it out. Parsl
 * cancels by both in turn, and the second must succeed. */
static bool find_forced_out(const Request *request, Client *client, const GArray *ids, Roll *gone, GError **error)
{
    g_autoptr(Filter) removed = filter_new(TABLE_HISTORY);
    Query query = {.table = TABLE_HISTORY};

    if (request->act.action != ACTION_FORCE_REMOVE || !ids->len)
        return true;
    g_array_append_vals(removed->ids, ids->data, ids->len);
    filter_require(removed, "JobStatus == %d", JOB_REMOVED);
    return filter_selection(removed, &query.selection, error) && client_query(client, &query, roll_mark, gone, error);
}

/* The jobs change in one step, so that the cores that one gives up do not go to the next on the list. */
static bool act_on_jobs(Request *request, Client *client, bool *succeeded, GError **error)
{
    const GArray *ids = request->jobs->ids;
    g_autoptr(Roll) allowing = roll_new(ids);
    g_autoptr(Roll) refusing = roll_new(ids);
    g_autoptr(Roll) gone = roll_new(ids);
    g_autoptr(Roll) denied = roll_new(ids);
    Survey survey = {request->act.action, allowing, refusing, denied};
    Act act = request->act;
    ActResult result;

    act.denied = roll_mark;
    act.data = denied;
    if (!filter_selection(request->jobs, &act.selection, error) ||
        !client_query(client, &(Query){TABLE_QUEUE, .selection = act.selection}, note_standing, &survey, error) ||
        !client_act(client, &act, &result, error) || !find_forced_out(request, client, ids, gone, error))
        return false;
    *succeeded = result.changed || roll_has_any(gone);
    if (!*succeeded)
        fputc('\n', stderr);
    for (guint i = 0; i < ids->len; i++) {
        JobId id = g_array_index(ids, JobId, i);
        if (roll_has(denied, id))
            fprintf(stderr, "Permission denied to %s job %d.%d\n", request->action->verb, id.cluster, id.proc);
        else if ((result.changed && roll_has(allowing, id)) || roll_has(gone, id))
            printf("Job %d.%d %s\n", id.cluster, id.proc, request->action->done);
        else
            fprintf(stderr, "Job %d.%d %s\n", id.cluster, id.proc,
                    roll_has(refusing, id) ? request->action->refused : "not found");
    }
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

static bool act_on_groups(Request *request, Client *client, bool *succeeded, GError **error)
{
    g_autofree char *which = describe_groups(request);
    g_autoptr(Roll) gone = roll_new(request->groups->ids);
    ActResult result;

    if (!filter_selection(request->groups, &request->act.selection, error) ||
        !client_act(client, &request->act, &result, error) ||
        (!result.selected && !find_forced_out(request, client, request->groups->ids, gone, error)))
        return false;
    *succeeded = result.changed || roll_has_any(gone);
    if (*succeeded)
        printf("All jobs%s have been %s\n", which, request->action->done);
    else
        fprintf(stderr, "\nCouldn't find/%s all jobs%s\n", request->action->verb, which);
    return true;
}

int action_run(const Action *action, Args *args, GError **error)
{
    g_auto(Request) request = {.action = action,
                               .jobs = filter_new(TABLE_QUEUE),
                               .groups = filter_new(TABLE_QUEUE),
                               .conditions = g_string_new(NULL)};
    g_autoptr(Client) client = read_request(&request, args, error) ? client_connect(error) : NULL;
    bool jobs_changed = true;
    bool groups_changed = true;

    if (!client || (filter_has_words(request.jobs) && !act_on_jobs(&request, client, &jobs_changed, error)) ||
        (request.has_groups && !act_on_groups(&request, client, &groups_changed, error)))
        return EXIT_FAILURE;
    return jobs_changed && groups_changed ? EXIT_SUCCESS : EXIT_FAILURE;
}
