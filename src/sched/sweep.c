#include "sched/sweep.h"

enum { MOST_SWEEPS = 8 };

struct Sweeps {
    guint count;
    guint next; /* to be replaced */
    Sweep all[];
};

Sweep *sweeps_find(Sweeps **sweeps, const Room *room)
{
    Sweeps *set = *sweeps ? *sweeps : g_new0(Sweeps, 1);

    for (guint i = 0; i < set->count; i++) {
        if (memcmp(&set->all[i].room, room, sizeof *room) == 0)
            return &set->all[i];
    }
    if (set->count < MOST_SWEEPS) {
        guint count = ++set->count;
        *sweeps = set = g_realloc(set, sizeof *set + count * sizeof(Sweep));
    }

    Sweep *sweep = &set->all[set->next];
    set->next = (set->next + 1) % MOST_SWEEPS;
    *sweep = (Sweep){.room = *room};
    return sweep;
}

bool sweep_has_passed(const Sweep *sweep, const Place *batch)
{
    return sweep->passed > 0 && !place_precedes(&(Place){.priority = sweep->priority, .id = sweep->id}, batch);
}

void sweep_pass(Sweep *sweep, const Place *batch, int64_t jobs)
{
    sweep->passed += jobs;
    sweep->priority = batch->priority;
    sweep->id = batch->id;
}

void sweeps_note_newcomer(Sweeps *sweeps, const Place *batch)
{
    for (guint i = 0; sweeps && i < sweeps->count; i++) {
        Sweep *sweep = &sweeps->all[i];
        if (!room_is_awaited(&sweep->room, &batch->need.request))
            continue;
        if (sweep_has_passed(sweep, batch))
            sweep->passed = 0;
        sweep->known_depth = sweep->passed;
    }
}

void sweeps_note_move(Sweeps *sweeps, const Place *batch, int64_t jobs)
{
    for (guint i = 0; sweeps && i < sweeps->count; i++) {
        Sweep *sweep = &sweeps->all[i];
        if (!room_is_awaited(&sweep->room, &batch->need.request))
            continue;
        if (sweep_has_passed(sweep, batch))
            sweep->passed += jobs;
        sweep->known_depth = sweep->passed;
    }
}
