#include "job/id.h"
#include "classad/eval.h"
#include "job/attr.h"

static bool parse_number(const char *text, int32_t *result)
{
    guint64 number;

    if (!g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL))
        return false;
    *result = (int32_t)number;
    return true;
}

bool job_id_parse(const char *text, JobId *id)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);

    id->proc = WHOLE_CLUSTER;
    return parts[0] && parse_number(parts[0], &id->cluster) &&
           (!parts[1] || !*parts[1] || parse_number(parts[1], &id->proc));
}

JobId job_id_of(const Ad *job)
{
    return (JobId){(int32_t)ad_get_int(job, ATTR(ClusterId), 0), (int32_t)ad_get_int(job, ATTR(ProcId), WHOLE_CLUSTER)};
}

int job_id_compare(JobId a, JobId b)
{
    if (a.cluster != b.cluster)
        return a.cluster < b.cluster ? -1 : 1;
    return (a.proc > b.proc) - (a.proc < b.proc);
}

bool job_id_selects(JobId selector, JobId job)
{
    return selector.cluster == job.cluster && (selector.proc == WHOLE_CLUSTER || selector.proc == job.proc);
}
