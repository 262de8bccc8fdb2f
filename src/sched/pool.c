#include "sched/pool.h"
#include "classad/inspect.h"
#include "job/attr.h"

#include <math.h>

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
    g_clear_pointer(&class->stock, g_array_unref);
    g_free(class);
}

Pool *pool_new(const Policy *policy, const World *world, Faults *faults, Signer *signer)
{
    Pool *pool = g_new0(Pool, 1);

    *pool = (Pool){.policy = policy, .world = world, .faults = faults, .signer = signer};
    pool->with_room = g_tree_new(compare_tightness);
    pool->classes = g_hash_table_new(signature_hash, signature_equal);
    pool->emptied = g_ptr_array_new_with_free_func(free_class);
    return pool;
}

static MachineClass *join_class(Pool *pool, const Ad *ad)
{
    g_auto(Signature) signature = signer_sign_machine(pool->signer, ad);
    MachineClass *class = g_hash_table_lookup(pool->classes, &signature);

    if (!class) {
        class = g_new(MachineClass, 1);
        *class = (MachineClass){.signature = signature, .stock = stock_of_machine(ad), .link.data = class};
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

static void reclassify(void *item, void *pool)
{
    SchedMachine *machine = item;
    MachineClass *former = machine->class;

    machine->class = join_class(pool, machine->ad);
    leave_class(pool, former);
}

void pool_reclassify(Pool *pool)
{
    g_queue_foreach(&pool->machines, reclassify, pool);
    g_queue_foreach(&pool->models, reclassify, pool);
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
}

static bool ranks_jobs(const Ad *machine)
{
    const Expr *expr = ad_lookup(machine, ATTR(Rank));
    Value value;
    double rank;

    return expr && (!expr_as_literal(expr, &value) || (value_to_real(&value, &rank) && rank != 0));
}

static bool evaluate_weight(const Pool *pool, const Expr *expr, const Ad *slot, const Ad *job, double *weight)
{
    if (!expr)
        return false;
    g_auto(Value) value = expr_eval(expr, slot, job, pool->world);
    if (value_is_faulty(&value))
        faults_note(pool->faults, "SLOT_WEIGHT", "a slot", "it weighs as many as it has cores");
    return value_to_real(&value, weight) && isfinite(*weight) && *weight >= 0;
}

static double weigh_slot(const Pool *pool, const Ad *slot, const Ad *job)
{
    double weight;

    if (evaluate_weight(pool, ad_lookup(slot, ATTR(SlotWeight)), slot, job, &weight) ||
        evaluate_weight(pool, pool->policy->slot_weight, slot, job, &weight))
        return weight;
    return (double)resources_of_slot(slot).amount[RESOURCE_CPUS];
}

double pool_weigh(const Pool *pool, const SchedMachine *machine, const Grant *grant, const Ad *job)
{
    if (machine && machine->weighs_cores)
        return (double)grant->amounts.amount[RESOURCE_CPUS];

    g_autoptr(Ad) slot = machine_slot_ad(machine, grant);
    return weigh_slot(pool, slot, job);
}

static void weigh_machine(const Pool *pool, SchedMachine *machine)
{
    const Expr *own = ad_lookup(machine->ad, ATTR(SlotWeight)), *expr = own ? own : pool->policy->slot_weight;
    Reference reference;

    machine->weighs_cores = !expr || (expr_as_reference(expr, &reference) && reference.scope != SCOPE_TARGET &&
                                      name_equal(reference.name, ATTR(Cpus)));
    machine->weight = weigh_slot(pool, machine->ad, NULL);
}

static void add_to_totals(Pool *pool, const SchedMachine *machine)
{
    pool->weight += machine->weight;
    pool->cores += (double)machine->total.amount[RESOURCE_CPUS];
    pool->custom_weights += !machine->weighs_cores;
    pool->ranking += ranks_jobs(machine->ad);
    resources_raise_to(&pool->largest, &machine->total);
    if (machine->index == 0)
        pool->least_free = machine->free;
    resources_lower_to(&pool->least_free, &machine->free);
}

static void recount(Pool *pool)
{
    guint index = 0;

    pool->weight = pool->cores = 0;
    pool->custom_weights = pool->ranking = 0;
    pool->largest = (Resources){0};
    for (const GList *link = pool->machines.head; link; link = link->next) {
        ((SchedMachine *)link->data)->index = index++;
        add_to_totals(pool, link->data);
    }
}

void pool_follow_policy(Pool *pool)
{
    for (GList *link = pool->machines.head; link; link = link->next)
        weigh_machine(pool, link->data);
    for (GList *link = pool->models.head; link; link = link->next)
        weigh_machine(pool, link->data);
    recount(pool);
}

static SchedMachine *new_machine(Pool *pool, const Ad *ad, void *owner)
{
    SchedMachine *machine = g_new(SchedMachine, 1);

    *machine = (SchedMachine){
        .free = resources_of_slot(ad),
        .total = resources_of_slot(ad),
        .stock = stock_of_machine(ad),
        .serial = ++pool->arrivals,
        .class = join_class(pool, ad),
        .owner = owner,
        .ad = ad_ref(ad),
        .link.data = machine,
        .kinds = g_hash_table_new(NULL, NULL),
    };
    machine->empty = ghost_new(machine);
    weigh_machine(pool, machine);
    return machine;
}

SchedMachine *pool_add(Pool *pool, const Ad *ad, void *owner)
{
    SchedMachine *machine = new_machine(pool, ad, owner);

    machine->index = pool->machines.length;
    g_queue_push_tail_link(&pool->machines, &machine->link);
    add_to_totals(pool, machine);
    index_free(pool, machine);
    return machine;
}

static void free_machine(Pool *pool, SchedMachine *machine)
{
    leave_class(pool, machine->class);
    g_hash_table_unref(machine->kinds);
    ad_unref(machine->ad);
    ghost_free(machine->empty);
    ghost_free(machine);
}

static void drop_machine(Pool *pool, SchedMachine *machine)
{
    forget_free(pool, machine);
    g_queue_unlink(&pool->machines, &machine->link);
    free_machine(pool, machine);
}

void pool_remove(Pool *pool, SchedMachine *machine)
{
    drop_machine(pool, machine);
    recount(pool);
}

void pool_remove_latest(Pool *pool, guint count)
{
    while (count-- > 0)
        drop_machine(pool, pool->machines.tail->data);
    recount(pool);
}

SchedMachine *pool_add_model(Pool *pool, const Ad *ad)
{
    SchedMachine *model = new_machine(pool, ad, NULL);

    g_queue_push_tail_link(&pool->models, &model->link);
    return model;
}

void pool_remove_model(Pool *pool, SchedMachine *model)
{
    g_queue_unlink(&pool->models, &model->link);
    free_machine(pool, model);
}

void pool_free(Pool *pool)
{
    pool_remove_latest(pool, pool->machines.length);
    g_tree_unref(pool->with_room);
    g_hash_table_unref(pool->classes);
    g_ptr_array_unref(pool->emptied);
    g_free(pool);
}

void pool_note_change(Pool *pool, SchedMachine *machine)
{
    machine->last_change = pool->changes++;
    pool->changed[machine->last_change % POOL_MEMORY] = machine;
    resources_lower_to(&pool->least_free, &machine->free);
}

void pool_take(Pool *pool, SchedMachine *machine, const Grant *grant)
{
    forget_free(pool, machine);
    ghost_take(machine, grant);
    index_free(pool, machine);
    pool_note_change(pool, machine);
}

void pool_give_back(Pool *pool, SchedMachine *machine, const Grant *grant)
{
    forget_free(pool, machine);
    ghost_give_back(machine, grant);
    index_free(pool, machine);
    pool_note_change(pool, machine);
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
