#include "cli/troubles.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/job_end.h"
#include "job/attr.h"

#include <inttypes.h>

enum { MOST_ENDS = 10, MOST_HOLD_REASONS = 10, LONGEST_REASON = 500 };

Troubles troubles_new(void)
{
    return (Troubles){g_string_new(NULL), .hold_reasons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void troubles_clear(Troubles *troubles)
{
    g_string_free(troubles->lines, TRUE);
    g_hash_table_unref(troubles->hold_reasons);
}

static bool deserves_line(Troubles *troubles, JobPhase phase, const Ad *row)
{
    if (phase != PHASE_HELD)
        return phase_is_final(phase) && phase != PHASE_SUCCEEDED && troubles->ends++ < MOST_ENDS;
    return g_hash_table_size(troubles->hold_reasons) < MOST_HOLD_REASONS &&
           g_hash_table_add(troubles->hold_reasons, g_strdup(ad_get_string(row, ATTR(HoldReason), "")));
}

void troubles_note(JobId job, JobPhase phase, const Ad *row, void *data)
{
    Troubles *troubles = data;
    GString *out = troubles->lines;

    if (!deserves_line(troubles, phase, row))
        return;
    g_string_append_printf(out, "Job %d.%d ", job.cluster, job.proc);
    if (phase == PHASE_HELD)
        printable_append(g_string_append(out, "is held: "), ad_get_string(row, ATTR(HoldReason), ""), LONGEST_REASON);
    else
        job_end_append(out, phase, row);
    g_string_append_c(out, '\n');
}

char *troubles_take(Troubles *troubles, bool is_last)
{
    if (is_last && troubles->ends > MOST_ENDS)
        g_string_append_printf(troubles->lines, "%" PRId64 " more did not succeed; see `kuntur history`\n",
                               troubles->ends - MOST_ENDS);

    char *lines = g_strdup(troubles->lines->str);
    g_string_truncate(troubles->lines, 0);
    return lines;
}
