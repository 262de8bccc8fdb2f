#include "client/roster.h"
#include "base/int_key.h"
#include "client/client.h"
#include "job/attr.h"

/* A mark is a phase, with this bit while a count has yet to mention the job. */
enum { UNCONFIRMED = 0x80 };

static void followed_cluster_free(void *item)
{
    ad_unref(((FollowedCluster *)item)->row);
    g_free(item);
}

Roster roster_new(PhaseHandler *handler, void *data)
{
    return (Roster){g_tree_new_full(int_key_compare, NULL, NULL, followed_cluster_free), .handler = handler,
                    .data = data};
}

void roster_clear(Roster *roster)
{
    g_tree_unref(roster->clusters);
}

static void move(Roster *roster, FollowedCluster *cluster, int proc, JobPhase phase, const Ad *row)
{
    JobPhase before = cluster->marks[proc] & ~UNCONFIRMED;

    if (phase_is_final(before))
        return;
    cluster->marks[proc] = phase;
    if (phase == before)
        return;
    cluster->counts[before] -= before != PHASE_UNSEEN;
    roster->counts[before] -= before != PHASE_UNSEEN;
    cluster->counts[phase]++;
    roster->counts[phase]++;
    if (roster->handler)
        roster->handler((JobId){cluster->id, proc}, phase, row, roster->data);
}

static FollowedCluster *enter_cluster(Roster *roster, int id, const Ad *row)
{
    FollowedCluster *cluster = g_tree_lookup(roster->clusters, GINT_TO_POINTER(id));

    if (!cluster) {
        int size = (int)CLAMP(ad_get_int(row, ATTR(TotalSubmitProcs), 1), 1, INT32_MAX);
        cluster = g_malloc0(sizeof *cluster + size);
        cluster->id = id;
        cluster->size = size;
        g_tree_insert(roster->clusters, GINT_TO_POINTER(id), cluster);
    }
    g_clear_pointer(&cluster->row, ad_unref);
    cluster->row = ad_ref(row);

    int64_t began = ad_get_int(row, ATTR(JobStartDate), 0);
    if (began > 0 && (!cluster->began || began < cluster->began))
        cluster->began = began;
    return cluster;
}

void roster_note(Roster *roster, const Ad *row)
{
    JobId first = job_id_of(row);
    int64_t phase = ad_get_int(row, FIELD(State), PHASE_UNSEEN), end = (int64_t)first.proc + row_job_count(row);

    if (phase <= PHASE_UNSEEN || phase >= PHASES)
        return;

    FollowedCluster *cluster = enter_cluster(roster, first.cluster, row);
    for (int proc = MAX(first.proc, 0); proc < MIN(end, cluster->size); proc++)
        move(roster, cluster, proc, phase, row);
}

static gboolean doubt_cluster(void *id G_GNUC_UNUSED, void *item, void *data G_GNUC_UNUSED)
{
    FollowedCluster *cluster = item;

    for (int proc = 0; proc < cluster->size; proc++)
        cluster->marks[proc] |= cluster->marks[proc] == PHASE_UNSEEN ? 0 : UNCONFIRMED;
    return FALSE;
}

void roster_begin_count(Roster *roster)
{
    g_tree_foreach(roster->clusters, doubt_cluster, NULL);
}

static gboolean lose_unconfirmed(void *id G_GNUC_UNUSED, void *item, void *roster)
{
    FollowedCluster *cluster = item;

    for (int proc = 0; proc < cluster->size; proc++) {
        if (cluster->marks[proc] & UNCONFIRMED)
            move(roster, cluster, proc, PHASE_LOST, NULL);
    }
    return FALSE;
}

void roster_end_count(Roster *roster, const GArray *expected)
{
    g_tree_foreach(roster->clusters, lose_unconfirmed, roster);
    for (guint i = 0; expected && i < expected->len; i++) {
        JobId id = g_array_index(expected, JobId, i);
        FollowedCluster *cluster = g_tree_lookup(roster->clusters, GINT_TO_POINTER(id.cluster));
        for (id.proc = MAX(id.proc, 0); cluster && id.proc < cluster->size; id.proc++) {
            if (!job_id_selects(g_array_index(expected, JobId, i), id))
                break;
            if (cluster->marks[id.proc] == PHASE_UNSEEN)
                move(roster, cluster, id.proc, PHASE_LOST, NULL);
        }
    }
}

bool roster_knows(const Roster *roster, JobId id)
{
    const FollowedCluster *cluster = g_tree_lookup(roster->clusters, GINT_TO_POINTER(id.cluster));

    return cluster && (id.proc == WHOLE_CLUSTER || (id.proc < cluster->size && cluster->marks[id.proc]));
}

int64_t count_under_way(const int64_t counts[PHASES])
{
    return counts[PHASE_WAITING] + counts[PHASE_RUNNING] + counts[PHASE_HELD];
}
