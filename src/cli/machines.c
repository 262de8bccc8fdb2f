#include "cli/machines.h"
#include "classad/eval.h"
#include "cli/filter.h"
#include "cli/this_pool.h"
#include "job/attr.h"

const Flag machines_flags[] = {
    {MACHINES_FLAG_NAME, "n|ame", "MACHINE", "this machine, as a word would name it"},
    {MACHINES_FLAG_ALL, "al|l", NULL, "every machine"},
    {MACHINES_FLAG_CONSTRAINT, "con|straint", "EXPR", "the machines with a slot for which the expression is true"},
    {MACHINES_FLAG_STARTD, "st|artd", NULL, "HTCondor's name for a worker, the only daemon meant here"},
    {0},
};

/* condor_drain's, when it is given no machine. */
enum { EXIT_USAGE = 2 };

typedef struct {
    Filter *filter;
    GPtrArray *names;    /* as they were typed */
    GPtrArray *machines; /* the names of those that pass the filter; owns them */
    bool all;
    const char *mode_flag;
    MachineMode mode;
    bool resume;
} Request;

static bool take(Request *request, const Arg *arg, GError **error)
{
    if (arg->id == ARG_WORD || arg->id == MACHINES_FLAG_NAME)
        g_ptr_array_add(request->names, arg->id == ARG_WORD ? (char *)arg->text : arg->values[0]);
    if (arg->id == MACHINES_FLAG_CONSTRAINT)
        return filter_add_constraint(request->filter, arg->values[0], error);
    request->all |= arg->id == MACHINES_FLAG_ALL;
    request->resume |= arg->id == MACHINES_FLAG_RESUME;
    if (arg->id < MACHINES_FLAG_MODE)
        return true;
    if (request->mode_flag)
        return fail(error, "give only one of %s and %s", request->mode_flag, arg->text);
    request->mode_flag = arg->text;
    request->mode = (MachineMode)(arg->id - MACHINES_FLAG_MODE);
    return true;
}

/* A machine's slots come together. */
static void note_machine(const Ad *slot, void *data)
{
    GPtrArray *machines = data;
    const char *name = ad_get_string(slot, ATTR(Machine), "");

    if (!machines->len || !g_str_equal(machines->pdata[machines->len - 1], name))
        g_ptr_array_add(machines, g_strdup(name));
}

/* The one machine that a machine's or a slot's name stands for. NULL on error. */
static const char *resolve(const GPtrArray *machines, const char *name, GError **error)
{
    const char *at = strchr(name, '@');
    const char *host = at ? at + 1 : name;
    const char *found = NULL;
    guint count = 0;

    for (guint i = 0; i < machines->len; i++) {
        if (g_ascii_strcasecmp(machines->pdata[i], host) == 0)
            return machines->pdata[i];
        if (host_names_agree(machines->pdata[i], host)) {
            found = machines->pdata[i];
            count++;
        }
    }
    if (count == 1)
        return found;
    fail(error, "%s machine in the pool is named %s; `kuntur status -compact` lists them",
         count ? "more than one" : "no", host);
    return NULL;
}

/* A new array that borrows from the request. NULL on error. */
static GPtrArray *choose_machines(Client *client, Request *request, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    Query query = {.table = TABLE_SLOTS};

    if (!filter_selection(request->filter, &query.selection, error) ||
        !client_query(client, &query, note_machine, request->machines, error))
        return NULL;
    if (!request->names->len)
        return request->machines->len || fail(error, "no machine matches") ? g_ptr_array_ref(request->machines) : NULL;
    for (guint i = 0; i < request->names->len; i++) {
        const char *machine = resolve(request->machines, request->names->pdata[i], error);
        if (!machine)
            return NULL;
        g_ptr_array_add(chosen, (char *)machine);
    }
    return g_steal_pointer(&chosen);
}

static bool set_machines(const MachineCommand *command, Request *request, GError **error)
{
    g_autoptr(Client) client = client_connect(error);
    g_autoptr(GPtrArray) chosen = client ? choose_machines(client, request, error) : NULL;

    for (guint i = 0; chosen && i < chosen->len; i++) {
        if (!client_set_machine(client, chosen->pdata[i], request->mode, request->resume, error))
            return false;
        command->report(chosen->pdata[i], request->mode);
    }
    return chosen;
}

static bool read_request(Request *request, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!take(request, &arg, error))
            return false;
    }
    if (request->resume && request->mode == MACHINE_OPEN)
        return fail(error, "%s opens the machine now, so it cannot also resume on completion", request->mode_flag);
    return !request->all || !request->names->len || fail(error, "give -all or name machines, not both");
}

int machines_run(const MachineCommand *command, Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_SLOTS);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) machines = g_ptr_array_new_with_free_func(g_free);
    Request request = {filter, names, machines, .mode = command->mode};

    if (!read_request(&request, args, error))
        return EXIT_FAILURE;
    if (!names->len && command->needs_name) {
        fail(error, "name the machine; `kuntur status -compact` lists them");
        return EXIT_USAGE;
    }
    if (!names->len && !request.all && !filter->constraints->len)
        g_ptr_array_add(names, (char *)g_get_host_name());
    return set_machines(command, &request, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
