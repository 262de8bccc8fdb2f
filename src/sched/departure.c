#include "sched/departure.h"
#include "sched/claim.h"

typedef struct {
    double time;
    Resources amounts;
} Departure;

static int compare_departures(const void *a, const void *b)
{
    double time = ((const Departure *)a)->time, other = ((const Departure *)b)->time;

    return (time > other) - (time < other);
}

static GArray *list_departures(const SchedMachine *machine)
{
    GArray *departures = g_array_sized_new(FALSE, FALSE, sizeof(Departure), machine->jobs.length);

    for (GList *link = machine->jobs.head; link; link = link->next) {
        const Claim *claim = job_of_link(link)->claim;
        if (claim->end_time < INFINITY)
            g_array_append_vals(departures, &(Departure){claim->end_time, claim->grant.amounts}, 1);
    }
    g_array_sort(departures, compare_departures);
    return departures;
}

double machine_free_time(SchedMachine *machine, const Resources *request)
{
    Resources free = machine->free;

    if (!machine->departures)
        machine->departures = list_departures(machine);
    for (guint i = 0; i < machine->departures->len; i++) {
        const Departure *departure = &g_array_index(machine->departures, Departure, i);
        resources_add(&free, &departure->amounts);
        if (resources_fit(request, &free))
            return departure->time;
    }
    return INFINITY;
}

void departures_step_time(Pool *pool, double seconds)
{
    for (const GList *link = pool->machines.head; link; link = link->next) {
        SchedMachine *machine = link->data;
        for (GList *job = machine->jobs.head; job; job = job->next)
            job_of_link(job)->claim->end_time += seconds;
        g_clear_pointer(&machine->departures, g_array_unref);
        pool_note_change(pool, machine);
    }
}
