#include "sched/machine.h"

void sched_describe_machine(const SchedMachine *machine, Ad *slot)
{
    resources_publish(&machine->free, slot);
    stock_publish(machine->stock, slot);
}

void sched_describe_closed_machine(const GPtrArray *dynamic_slots, Ad *slot)
{
    Resources free = resources_of_slot(slot);
    g_autoptr(GArray) stock = stock_of_machine(slot);

    for (guint i = 0; i < dynamic_slots->len; i++) {
        Resources taken = resources_of_slot(dynamic_slots->pdata[i]);
        g_autoptr(GArray) portions = portions_of_slot(dynamic_slots->pdata[i]);
        resources_subtract(&free, &taken);
        stock_take(stock, portions);
    }
    resources_publish(&free, slot);
    stock_publish(stock, slot);
}

const Ad *machine_current_ad(SchedMachine *machine)
{
    if (!machine->current) {
        machine->current = ad_new(machine->ad);
        sched_describe_machine(machine, machine->current);
    }
    return machine->current;
}

Ad *machine_slot_ad(const SchedMachine *machine, const Grant *grant)
{
    Ad *slot = ad_new(machine ? machine->ad : NULL);

    resources_publish(&grant->amounts, slot);
    portions_publish(grant->portions, machine ? machine->stock : NULL, slot);
    return slot;
}

void grant_clear(Grant *grant)
{
    g_clear_pointer(&grant->portions, g_array_unref);
}

Ghost *ghost_new(const SchedMachine *machine)
{
    Ghost *ghost = g_memdup2(machine, sizeof *machine);

    ghost->stock = stock_copy(machine->stock);
    ghost->current = NULL;
    ghost->departures = NULL;
    return ghost;
}

static void drop_caches(Ghost *ghost)
{
    g_clear_pointer(&ghost->current, ad_unref);
    g_clear_pointer(&ghost->departures, g_array_unref);
}

void ghost_free(Ghost *ghost)
{
    g_clear_pointer(&ghost->stock, g_array_unref);
    drop_caches(ghost);
    g_free(ghost);
}

void ghost_take(Ghost *ghost, const Grant *grant)
{
    resources_subtract(&ghost->free, &grant->amounts);
    stock_take(ghost->stock, grant->portions);
    drop_caches(ghost);
}

void ghost_give_back(Ghost *ghost, const Grant *grant)
{
    resources_add(&ghost->free, &grant->amounts);
    stock_give_back(ghost->stock, grant->portions);
    drop_caches(ghost);
}

/* The class and the way of weighing may have changed since the ghost was made. */
Ghost *machine_when_empty(SchedMachine *machine)
{
    machine->empty->class = machine->class;
    machine->empty->weighs_cores = machine->weighs_cores;
    return machine->empty;
}
