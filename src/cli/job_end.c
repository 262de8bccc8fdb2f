#include "cli/job_end.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "job/attr.h"

static void append_removal(GString *out, const Ad *row)
{
    const char *reason = ad_get_string(row, ATTR(RemoveReason), "");

    g_string_append(out, *reason ? "was removed: " : "was removed");
    printable_append(out, reason, SIZE_MAX);
}

static void append_signal(GString *out, const Ad *row)
{
    int number = (int)ad_get_int(row, ATTR(ExitSignal), 0);

    g_string_append_printf(out, "was killed by signal %d (%s)", number, g_strsignal(number));
}

void job_end_append(GString *out, JobPhase phase, const Ad *row)
{
    if (phase == PHASE_LOST)
        g_string_append(out, "has left the queue, and the history does not say how");
    else if (phase == PHASE_REMOVED)
        append_removal(out, row);
    else if (ad_get_bool(row, ATTR(ExitBySignal), false))
        append_signal(out, row);
    else
        g_string_append_printf(out, "exited with status %d", (int)ad_get_int(row, ATTR(ExitCode), 0));
}
