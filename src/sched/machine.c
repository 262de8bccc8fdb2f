#include "sched/machine.h"
#include "classad/inspect.h"
#include "job/attr.h"

static int compare_tightness(const void *a, const void *b)
{
    const SchedMachine *machine = a, *other = b;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (machine->free.amount[resource] != other->free.amount[resource])
            return machine->free.amount[resource] < other->free.amount[resource] ? -1 : 1;
    }
    return (machine->serial > other->serial) - (machine->serial < other->serial);
}

static void free_class(void *data)
{
    MachineClass *class = data;

    signature_clear(&class->signature);
    g_free(class);
}

Pool *pool_new(Signer *signer)
{
    Pool *pool = g_new0(Pool, 1);

    pool->signer = signer;
    pool->with_room = g_tree_new(compare_tightness);
    pool->classes = g_hash_table_new(signature_hash, signature_equal);
    pool->emptied = g_ptr_array_new_with_free_func(free_class);
    return pool;
}

void pool_free(Pool *pool)
{
    while (pool->machines.head)
        pool_remove(pool, pool->machines.head->data);
    g_tree_unref(pool->with_room);
    g_hash_table_unref(pool->classes);
    g_ptr_array_unref(pool->emptied);
    g_free(pool);
}

static MachineClass *join_class(Pool *pool, const Ad *ad)
{
    g_auto(Signature) signature = signer_sign_machine(pool->signer, ad);
    MachineClass *class = g_hash_table_lookup(pool->classes, &signature);

    if (!class) {
        class = g_new(MachineClass, 1);
        *class = (MachineClass){.signature = signature, .link.data = class};
        signature.ad = NULL;
        g_hash_table_insert(pool->classes, &class->signature, class);
        g_queue_push_tail_link(&pool->class_list, &class->link);
    }
    class->machines++;
    return class;
}

static void leave_class(Pool *pool, MachineClass *class)
{
    if (--class->machines > 0)
        return;
    g_hash_table_remove(pool->classes, &class->signature);
    g_queue_unlink(&pool->class_list, &class->link);
    g_ptr_array_add(pool->emptied, class);
}

void pool_reclassify(Pool *pool)
{
    for (GList *link = pool->machines.head; link; link = link->next) {
        SchedMachine *machine = link->data;
        MachineClass *former = machine->class;
        machine->class = join_class(pool, machine->ad);
        leave_class(pool, former);
    }
}

static bool has_room(const SchedMachine *machine)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (machine->free.amount[resource] <= 0)
            return false;
    }
    return true;
}

static void index_free(Pool *pool, SchedMachine *machine)
{
    if (has_room(machine))
        g_tree_insert(pool->with_room, machine, machine);
}

static void forget_free(Pool *pool, SchedMachine *machine)
{
    if (has_room(machine))
        g_tree_remove(pool->with_room, machine);
    g_clear_pointer(&machine->current, ad_unref);
}

static bool ranks_jobs(const Ad *machine)
{
    const Expr *expr = ad_lookup(machine, ATTR(Rank));
    Value value;
    double rank;

    return expr && (!expr_as_literal(expr, &value) || (value_to_real(&value, &rank) && rank != 0));
}

SchedMachine *pool_add(Pool *pool, const Ad *ad, void *owner)
{
    SchedMachine *machine = g_new(SchedMachine, 1);

    *machine = (SchedMachine){
        .free = resources_of_slot(ad),
        .serial = ++pool->arrivals,
        .class = join_class(pool, ad),
        .owner = owner,
        .ad = ad_ref(ad),
        .link.data = machine,
    };
    g_queue_push_tail_link(&pool->machines, &machine->link);
    pool->ranking += ranks_jobs(ad);
    index_free(pool, machine);
    return machine;
}

void pool_remove(Pool *pool, SchedMachine *machine)
{
    forget_free(pool, machine);
    pool->ranking -= ranks_jobs(machine->ad);
    g_queue_unlink(&pool->machines, &machine->link);
    leave_class(pool, machine->class);
    ad_unref(machine->ad);
    g_free(machine);
}

void pool_take(Pool *pool, SchedMachine *machine, const Resources *grant)
{
    forget_free(pool, machine);
    resources_subtract(&machine->free, grant);
    index_free(pool, machine);
}

void pool_give_back(Pool *pool, SchedMachine *machine, const Resources *grant)
{
    forget_free(pool, machine);
    resources_add(&machine->free, grant);
    index_free(pool, machine);
}

/* The first machine with more cores than these, or with just as many and enough memory. */
static GTreeNode *seek(const FitIter *iter, int64_t cpus)
{
    SchedMachine bound = {.free = iter->request};

    bound.free.amount[RESOURCE_CPUS] = cpus;
    return g_tree_lower_bound(iter->tree, &bound);
}

FitIter pool_fits(const Pool *pool, const Resources *request)
{
    FitIter iter = {.tree = pool->with_room, .request = *request};

    iter.next = seek(&iter, request->amount[RESOURCE_CPUS]);
    return iter;
}

SchedMachine *fit_iter_next(FitIter *iter)
{
    while (iter->next) {
        SchedMachine *machine = g_tree_node_value(iter->next);
        bool lacks_memory = machine->free.amount[RESOURCE_MEMORY] < iter->request.amount[RESOURCE_MEMORY];
        iter->next = lacks_memory ? seek(iter, machine->free.amount[RESOURCE_CPUS]) : g_tree_node_next(iter->next);
        if (resources_fit(&iter->request, &machine->free))
            return machine;
    }
    return NULL;
}

const Ad *machine_current_ad(SchedMachine *machine)
{
    if (!machine->current) {
        machine->current = ad_new(machine->ad);
        resources_publish(&machine->free, machine->current);
    }
    return machine->current;
}
