#include "cli/roll.h"

struct Roll {
    GArray *ids;
    GHashTable *present; /* JobId, in `ids` -> whether it was marked */
};

static guint hash_id(const void *data)
{
    const JobId *id = data;

    return (guint)id->cluster * 1000003 + (guint)id->proc;
}

static gboolean ids_equal(const void *a, const void *b)
{
    return job_id_compare(*(const JobId *)a, *(const JobId *)b) == 0;
}

Roll *roll_new(const GArray *ids)
{
    Roll *roll = g_new(Roll, 1);

    /* With room for all, the array never moves. */
    roll->ids = g_array_sized_new(FALSE, FALSE, sizeof(JobId), ids->len);
    roll->present = g_hash_table_new(hash_id, ids_equal);
    for (guint i = 0; i < ids->len; i++) {
        if (g_hash_table_contains(roll->present, &g_array_index(ids, JobId, i)))
            continue;
        g_array_append_val(roll->ids, g_array_index(ids, JobId, i));
        g_hash_table_insert(roll->present, &g_array_index(roll->ids, JobId, roll->ids->len - 1), NULL);
    }
    return roll;
}

void roll_free(Roll *roll)
{
    g_hash_table_unref(roll->present);
    g_array_unref(roll->ids);
    g_free(roll);
}

static void mark(Roll *roll, JobId id)
{
    void *named;

    if (g_hash_table_lookup_extended(roll->present, &id, &named, NULL))
        g_hash_table_insert(roll->present, named, named);
}

void roll_mark(const Ad *job, void *data)
{
    JobId id = job_id_of(job);

    mark(data, id);
    mark(data, (JobId){id.cluster, WHOLE_CLUSTER});
}

bool roll_has(const Roll *roll, JobId id)
{
    return g_hash_table_lookup(roll->present, &id);
}

bool roll_has_any(const Roll *roll)
{
    g_autoptr(GArray) absent = roll_absent(roll);

    return absent->len < roll->ids->len;
}

GArray *roll_absent(const Roll *roll)
{
    GArray *absent = g_array_new(FALSE, FALSE, sizeof(JobId));

    for (guint i = 0; i < roll->ids->len; i++) {
        if (!roll_has(roll, g_array_index(roll->ids, JobId, i)))
            g_array_append_val(absent, g_array_index(roll->ids, JobId, i));
    }
    return absent;
}

GArray *roll_call(Client *client, const GArray *ids, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(JobId));

    for (guint i = 0; i < ids->len; i++) {
        if (g_array_index(ids, JobId, i).proc != WHOLE_CLUSTER)
            g_array_append_val(jobs, g_array_index(ids, JobId, i));
    }
    g_autoptr(Roll) roll = roll_new(jobs);
    if (jobs->len && !client_query(client, &(Query){TABLE_QUEUE, .selection.ids = jobs}, roll_mark, roll, error))
        return NULL;
    return roll_absent(roll);
}
