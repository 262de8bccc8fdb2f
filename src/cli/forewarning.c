#include "cli/forewarning.h"
#include "base/printable.h"
#include "client/misfits.h"

static const double seconds_to_look = 1;

bool forewarning_add(GPtrArray *warnings, Client *client, int cluster, int jobs)
{
    g_auto(Misfits) misfits = {0};

    if (!misfits_find(client, cluster, seconds_to_look, &misfits, NULL) || !misfits.count)
        return false;

    GString *text = g_string_new("no machine in the pool can run ");
    if (misfits.count == 1 && !misfits.may_be_more)
        g_string_append_printf(text, "job %d.%d, so it will wait. ", cluster, misfits.proc);
    else if (misfits.count == jobs)
        g_string_append_printf(text, "any of the %d jobs, so they will wait. Job %d.0: ", jobs, cluster);
    else
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT " of the %d jobs, so those will wait. Job %d.%d: ",
                               misfits.may_be_more ? "at least " : "", misfits.count, jobs, cluster, misfits.proc);
    printable_append(text, misfits.message, SIZE_MAX);
    g_ptr_array_add(warnings, g_string_free(text, FALSE));
    return true;
}
