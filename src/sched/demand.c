/* Machines are tried one at a time, each filled before the next, so no rank can spread the jobs over more than they
 * need. */
#include "sched/demand.h"
#include "sched/prospect.h"
#include "sched/rehearsal.h"

static int64_t custom_units(const SchedMachine *machine)
{
    int64_t units = 0;

    for (guint i = 0; i < stock_size(machine->stock); i++)
        units += stock_item(machine->stock, i)->total;
    return units;
}

/* A GPU is dearer than any number of cores. */
static int compare_sizes(const void *a, const void *b)
{
    const SchedMachine *machine = (*(SchedDemand *const *)a)->prospect->model;
    const SchedMachine *other = (*(SchedDemand *const *)b)->prospect->model;
    int64_t excess = custom_units(machine) - custom_units(other);

    for (Resource resource = 0; resource < RESOURCE_DISK && excess == 0; resource++)
        excess = machine->total.amount[resource] - other->total.amount[resource];
    return (excess > 0) - (excess < 0);
}

static void try_machines(Rehearsal *rehearsal, SchedDemand *demand, unsigned most)
{
    while (demand->wanted < most && prospect_absent(demand->prospect) > 0 &&
           rehearsal_try_machine(rehearsal, demand->prospect->model->ad))
        demand->wanted++;
}

/* Those on their way come first, and then the smallest that will do. Returns how many kinds are wanted. */
static guint find_kinds(Board *board, const Reservations *reservations, const GPtrArray *by_size)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_begin(board, reservations);
    guint kinds = 0;

    for (guint i = by_size->len; i-- > 0;) {
        SchedDemand *demand = by_size->pdata[i];
        try_machines(rehearsal, demand, demand->coming);
    }
    for (guint i = 0; i < by_size->len; i++) {
        SchedDemand *demand = by_size->pdata[i];
        if (demand->wanted == demand->coming) /* else one stands empty already */
            try_machines(rehearsal, demand, demand->coming + demand->more);
        kinds += demand->wanted > 0;
    }
    return kinds;
}

/* A large machine that some job needs may have room for those that the small ones were to take. */
static void drop_needless(Board *board, const Reservations *reservations, const GPtrArray *by_size)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_begin(board, reservations);

    for (guint i = by_size->len; i-- > 0;) {
        SchedDemand *demand = by_size->pdata[i];
        unsigned most = demand->wanted;
        demand->wanted = 0;
        try_machines(rehearsal, demand, most);
    }
}

void demand_forecast(Board *board, const Reservations *reservations, SchedDemand *demands, guint count)
{
    g_autoptr(GPtrArray) by_size = g_ptr_array_new();

    for (guint i = 0; i < count; i++) {
        demands[i].wanted = 0;
        if (demands[i].coming + demands[i].more > 0)
            g_ptr_array_add(by_size, &demands[i]);
    }
    if (by_size->len == 0 || !classes_have_jobs(board->classes))
        return;
    g_ptr_array_sort(by_size, compare_sizes);
    if (find_kinds(board, reservations, by_size) > 1)
        drop_needless(board, reservations, by_size);
}
