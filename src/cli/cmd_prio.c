/* kuntur prio: changes the order of a submitter's own jobs. */
#include "cli/filter.h"
#include "cli/roll.h"
#include "cli/this_pool.h"
#include "job/attr.h"

#include <stdio.h>

enum { FLAG_SET = 1, FLAG_ALL };

static const Flag flags[] = {
    {FLAG_SET, "p", "PRIORITY", "set the priority; +N and -N raise and lower it"},
    {FLAG_ALL, "a|ll", NULL, "every job that you may change"},
    {0},
};

typedef struct {
    Filter *filter;
    Ad *edits;
    bool all;
} Request;

static bool take_change(Request *request, const char *number, bool is_relative, GError **error)
{
    gint64 value;

    if (ad_size(request->edits))
        return fail(error, "give only one of -p PRIORITY, +N and -N");
    if (!g_ascii_string_to_signed(number, 10, INT_MIN, INT_MAX, &value, NULL))
        return fail(error, "a priority is a whole number from %d to %d, not \"%s\"", INT_MIN, INT_MAX, number);
    g_autofree char *text = g_strdup_printf("%s%d", is_relative ? "(JobPrio ?: 0) + " : "", (int)value);
    ad_set(request->edits, ATTR(JobPrio), expr_parse(text, SYNTAX_NEW, NULL));
    return true;
}

static bool take(Request *request, const Arg *arg, GError **error)
{
    if (arg->id == FLAG_SET)
        return take_change(request, arg->values[0], false, error);
    if (arg->id == FLAG_ALL)
        request->all = true;
    else if (*arg->text == '+' || *arg->text == '-')
        return take_change(request, arg->text, true, error);
    else
        filter_add_word(request->filter, arg->text);
    return true;
}

static bool read_request(Request *request, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!take(request, &arg, error))
            return false;
    }
    if (!ad_size(request->edits))
        return fail(error, "give a new priority or a change: -p PRIORITY, +N or -N");
    return request->all != filter_has_words(request->filter) ||
           fail(error, "name the jobs (CLUSTER, CLUSTER.PROC or OWNER) or give -all, but not both");
}

/* A job that has just left the queue is no failure in HTCondor, and scripts count on that. */
static bool change(Client *client, const Request *request, GError **error)
{
    g_autoptr(GArray) absent = roll_call(client, request->filter->ids, error);
    Selection selection;

    for (guint i = 0; absent && i < absent->len; i++) {
        JobId id = g_array_index(absent, JobId, i);
        fprintf(stderr, "Couldn't retrieve current priority for %d.%d.\n", id.cluster, id.proc);
    }
    return absent && filter_selection(request->filter, &selection, error) &&
           client_edit(client, &selection, request->edits, true, &(ActResult){0}, error);
}

static int run(Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);
    g_autoptr(Ad) edits = ad_new(NULL);
    Request request = {.filter = filter, .edits = edits};
    g_autoptr(Client) client = read_request(&request, args, error) ? client_connect(error) : NULL;

    return client && change(client, &request, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_prio = {
    .name = "prio",
    .usage = "{-p PRIORITY | +N | -N} {CLUSTER[.PROC] | OWNER | -all}...",
    .summary = "Change the order in which your jobs start",
    .examples = "kuntur prio -p 10 12.0\n"
                "kuntur prio -5 13",
    .details = "A higher priority starts first among one submitter's jobs. It gains nothing on other submitters.",
    .flags = {flags, this_pool_flags},
    .run = run,
};
