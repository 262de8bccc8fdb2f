#include "simulate/figures.h"

#include <math.h>

static GArray *new_parties(const GPtrArray *names)
{
    GArray *parties = g_array_sized_new(FALSE, FALSE, sizeof(PartyFigures), names->len);

    for (guint i = 0; i < names->len; i++)
        g_array_append_vals(parties, &(PartyFigures){.name = names->pdata[i], .index = i}, 1);
    return parties;
}

static PartyFigures *user_of(const Figures *figures, const Stint *stint)
{
    return &g_array_index(figures->users, PartyFigures, workload_job(figures->schedule->workload, stint->job)->user);
}

static PartyFigures *group_of(const Figures *figures, const Stint *stint)
{
    return &g_array_index(figures->groups, PartyFigures, stint->group);
}

static void count_stint(Figures *figures, const Stint *stint)
{
    PartyFigures *const parties[] = {&figures->all, user_of(figures, stint), group_of(figures, stint)};
    double core_seconds = stint->cores * (stint->end - stint->start);
    bool was_evicted = stint->ending == STINT_EVICTED;

    for (size_t i = 0; i < G_N_ELEMENTS(parties); i++) {
        parties[i]->core_seconds += core_seconds;
        parties[i]->jobs += !was_evicted;
    }
    figures->begin = fmin(figures->begin, workload_job(figures->schedule->workload, stint->job)->submit_time);
    figures->end = fmax(figures->end, stint->end);
    figures->cut_short += stint->ending == STINT_CUT_SHORT;
    figures->evictions += was_evicted;
    figures->lost_core_seconds += was_evicted ? core_seconds : 0;
}

static void count_casualties(Figures *figures, const Casualties *casualties)
{
    if (g_str_equal(casualties->reason, "too_wide"))
        figures->too_wide += casualties->count;
    else if (g_str_equal(casualties->reason, "refused"))
        figures->refused += casualties->count;
    else
        figures->unfinished += casualties->count;
}

typedef struct {
    double seconds;
    const Stint *stint;
} Wait;

static int compare_waits(const void *a, const void *b)
{
    double seconds = ((const Wait *)a)->seconds, other = ((const Wait *)b)->seconds;

    return (seconds > other) - (seconds < other);
}

/* Each party is shown its waits from the shortest up; `rank` counts them from 1. */
static void note_wait(PartyFigures *party, uint64_t rank, double seconds)
{
    uint64_t jobs = party->jobs;

    party->median_wait += ((rank == (jobs + 1) / 2) + (rank == jobs / 2 + 1)) * seconds / 2;
    if (rank == (jobs * 95 + 99) / 100)
        party->high_wait = seconds;
    party->longest_wait = seconds;
}

static void rank_waits(Figures *figures)
{
    const Schedule *schedule = figures->schedule;
    g_autoptr(GArray) waits = g_array_sized_new(FALSE, FALSE, sizeof(Wait), figures->all.jobs);
    g_autofree guint *user_ranks = g_new0(guint, figures->users->len);
    g_autofree guint *group_ranks = g_new0(guint, figures->groups->len);

    for (guint i = 0; i < schedule->stints->len; i++) {
        const Stint *stint = schedule_stint(schedule, i);
        if (stint->ending != STINT_EVICTED)
            g_array_append_vals(waits, &(Wait){stint_wait(schedule, stint), stint}, 1);
    }
    g_array_sort(waits, compare_waits);
    for (guint i = 0; i < waits->len; i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        PartyFigures *user = user_of(figures, wait->stint), *group = group_of(figures, wait->stint);
        note_wait(&figures->all, i + 1, wait->seconds);
        note_wait(user, ++user_ranks[user->index], wait->seconds);
        note_wait(group, ++group_ranks[group->index], wait->seconds);
    }
}

static void share_out(GArray *parties, double core_seconds)
{
    for (guint i = 0; i < parties->len; i++)
        g_array_index(parties, PartyFigures, i).share =
            g_array_index(parties, PartyFigures, i).core_seconds / core_seconds;
}

Figures *figures_new(const Schedule *schedule)
{
    Figures *figures = g_new(Figures, 1);

    *figures = (Figures){
        .schedule = schedule,
        .users = new_parties(schedule->workload->users),
        .groups = new_parties(schedule->groups),
        .begin = schedule->stints->len ? INFINITY : 0,
    };
    for (guint i = 0; i < schedule->stints->len; i++)
        count_stint(figures, schedule_stint(schedule, i));
    for (guint i = 0; i < schedule->casualties->len; i++)
        count_casualties(figures, &g_array_index(schedule->casualties, Casualties, i));
    rank_waits(figures);

    double used = figures->all.core_seconds;
    if (used > 0) {
        figures->utilisation = used / ((double)schedule->scenario->cores * (figures->end - figures->begin));
        share_out(figures->users, used);
        share_out(figures->groups, used);
    }
    return figures;
}

void figures_free(Figures *figures)
{
    g_array_unref(figures->users);
    g_array_unref(figures->groups);
    g_free(figures);
}

static int compare_shares(const void *a, const void *b)
{
    const PartyFigures *party = *(PartyFigures *const *)a, *other = *(PartyFigures *const *)b;

    if (party->share != other->share)
        return party->share > other->share ? -1 : 1;
    return strverscmp(party->name, other->name);
}

GPtrArray *figures_by_share(const GArray *parties)
{
    GPtrArray *sorted = g_ptr_array_sized_new(parties->len);

    for (guint i = 0; i < parties->len; i++)
        g_ptr_array_add(sorted, &g_array_index(parties, PartyFigures, i));
    g_ptr_array_sort(sorted, compare_shares);
    return sorted;
}
