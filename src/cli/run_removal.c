#include "cli/run_removal.h"
#include "base/clock.h"
#include "client/client.h"

enum { MOST_TRIES = 5 };
static const double seconds_between_tries = 1;

RunRemoval run_removal_new(void)
{
    return (RunRemoval){.ids = g_array_new(FALSE, FALSE, sizeof(JobId))};
}

void run_removal_clear(RunRemoval *removal)
{
    g_array_unref(removal->ids);
}

void run_removal_add(RunRemoval *removal, JobId id, const char *reason)
{
    g_array_append_val(removal->ids, id);
    removal->reason = reason;
}

static bool ask(const RunRemoval *removal, GError **error)
{
    g_autoptr(Client) client = client_connect(error);
    Act act = {ACTION_REMOVE, {.ids = removal->ids}, .reason = removal->reason};

    return client && client_act(client, &act, &(ActResult){0}, error);
}

bool run_removal_proceed(RunRemoval *removal, GError **error)
{
    if (run_removal_is_done(removal) || clock_boot() < removal->next_try)
        return true;

    bool is_last_try = ++removal->failures >= MOST_TRIES;
    if (!ask(removal, is_last_try ? error : NULL)) {
        removal->next_try = clock_boot() + seconds_between_tries;
        return !is_last_try;
    }
    removal->failures = 0;
    g_array_set_size(removal->ids, 0);
    return true;
}
