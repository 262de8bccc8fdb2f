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

char *job_ids_format(const GArray *ids)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < ids->len; i++) {
        JobId id = g_array_index(ids, JobId, i);
        g_string_append_printf(text, "%s%d", i ? " " : "", id.cluster);
        if (id.proc != WHOLE_CLUSTER)
            g_string_append_printf(text, ".%d", id.proc);
    }
    return g_string_free(text, FALSE);
}

static int compare_ids(const void *a, const void *b)
{
    return job_id_compare(*(const JobId *)a, *(const JobId *)b);
}

/* A whole cluster sorts before its jobs, so whatever covers an id is the last one kept. */
static void drop_covered(GArray *ids)
{
    guint kept = 0;

    g_array_sort(ids, compare_ids);
    for (guint i = 0; i < ids->len; i++) {
        JobId id = g_array_index(ids, JobId, i);
        if (!kept || !job_id_selects(g_array_index(ids, JobId, kept - 1), id))
            g_array_index(ids, JobId, kept++) = id;
    }
    g_array_set_size(ids, kept);
}

GArray *job_ids_parse(const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));

    for (char **word = words; *word; word++) {
        JobId id;
        if (!job_id_parse(*word, &id)) {
            fail(error, "\"%s\" is not a job's id", *word);
            return NULL;
        }
        g_array_append_val(ids, id);
    }
    drop_covered(ids);
    return g_steal_pointer(&ids);
}
