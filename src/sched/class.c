#include "sched/class.h"

enum { MOST_RETIRED = 32 };

Classes *classes_new(Matcher *matcher, const Pool *pool)
{
    Classes *classes = g_new0(Classes, 1);

    classes->matcher = matcher;
    classes->pool = pool;
    classes->by_signature = g_hash_table_new(signature_hash, signature_equal);
    return classes;
}

void classes_free(Classes *classes)
{
    classes_drop_retired(classes);
    g_hash_table_unref(classes->by_signature);
    g_free(classes);
}

static void set_state(Classes *classes, JobClass *class, ClassState state)
{
    if (class->state == state)
        return;
    g_queue_unlink(&classes->in_state[class->state], &class->link);
    g_queue_push_tail_link(&classes->in_state[state], &class->link);
    class->state = state;
}

JobClass *classes_find(Classes *classes, Signature *signature)
{
    JobClass *class = g_hash_table_lookup(classes->by_signature, signature);

    if (class && class->state == CLASS_RETIRED)
        set_state(classes, class, CLASS_AWAKE);
    if (class)
        return class;
    class = g_new(JobClass, 1);
    *class = (JobClass){
        .signature = *signature,
        .state = CLASS_AWAKE,
        .link.data = class,
        .shortages = g_array_new(FALSE, FALSE, sizeof(Resources)),
    };
    signature->ad = NULL;
    verdicts_init(&class->verdicts, &class->signature);
    g_hash_table_insert(classes->by_signature, &class->signature, class);
    g_queue_push_tail_link(&classes->in_state[CLASS_AWAKE], &class->link);
    return class;
}

static void remove_class(Classes *classes, JobClass *class)
{
    g_queue_unlink(&classes->in_state[class->state], &class->link);
    g_hash_table_remove(classes->by_signature, &class->signature);
    verdicts_clear(&class->verdicts);
    signature_clear(&class->signature);
    g_array_unref(class->shortages);
    g_free(class);
}

void classes_retire(Classes *classes, JobClass *class)
{
    const GQueue *retired = &classes->in_state[CLASS_RETIRED];

    if (retired->length == MOST_RETIRED)
        remove_class(classes, retired->head->data);
    set_state(classes, class, CLASS_RETIRED);
}

void classes_drop_retired(Classes *classes)
{
    while (classes->in_state[CLASS_RETIRED].head)
        remove_class(classes, classes->in_state[CLASS_RETIRED].head->data);
}

static bool has_shortage_within(const JobClass *class, const Resources *resources)
{
    for (guint i = 0; i < class->shortages->len; i++) {
        if (resources_fit(&g_array_index(class->shortages, Resources, i), resources))
            return true;
    }
    return false;
}

/* A shortage implies all larger ones, so only the smallest are kept. */
static void add_shortage(JobClass *class, const Resources *request)
{
    for (guint i = class->shortages->len; i-- > 0;) {
        if (resources_fit(request, &g_array_index(class->shortages, Resources, i)))
            g_array_remove_index_fast(class->shortages, i);
    }
    g_array_append_val(class->shortages, *request);
}

static bool matches_now(Classes *classes, JobClass *class, SchedMachine *machine)
{
    Match match = matcher_match(classes->matcher, &class->verdicts, machine);

    class->refused_for_now |= !match.accepted && match.changes_with_time;
    return match.accepted;
}

void class_begin_search(JobClass *class)
{
    g_array_set_size(class->shortages, 0);
    class->refused_for_now = false;
}

const SchedMachine *classes_find_room(Classes *classes, JobClass *class, const Resources *request)
{
    if (has_shortage_within(class, request))
        return NULL;

    FitIter fits = pool_fits(classes->pool, request);
    for (SchedMachine *machine; (machine = fit_iter_next(&fits));) {
        if (matches_now(classes, class, machine))
            return machine;
    }
    add_shortage(class, request);
    return NULL;
}

bool classes_may_match(Classes *classes, JobClass *class)
{
    for (GList *link = classes->pool->class_list.head; link && !class->verdicts.hopeful; link = link->next)
        matcher_may_match(classes->matcher, &class->verdicts, link->data);
    return class->verdicts.hopeful > 0;
}

void classes_put_to_sleep(Classes *classes, JobClass *class)
{
    if (!classes_may_match(classes, class))
        set_state(classes, class, CLASS_AWAITS_MACHINE);
    else
        set_state(classes, class, class->refused_for_now ? CLASS_AWAITS_ROOM_OR_CLOCK : CLASS_AWAITS_ROOM);
}

void classes_on_new_job(Classes *classes, JobClass *class)
{
    if (class->state != CLASS_AWAITS_MACHINE)
        set_state(classes, class, CLASS_AWAKE);
}

void classes_on_new_second(Classes *classes)
{
    const GQueue *sleepers = &classes->in_state[CLASS_AWAITS_ROOM_OR_CLOCK];

    while (sleepers->head)
        set_state(classes, sleepers->head->data, CLASS_AWAKE);
}

void classes_on_new_machine(Classes *classes, SchedMachine *machine)
{
    for (GList *link = classes->in_state[CLASS_AWAITS_MACHINE].head, *next; link; link = next) {
        JobClass *class = link->data;
        next = link->next;
        if (matcher_may_match(classes->matcher, &class->verdicts, machine->class))
            set_state(classes, class, CLASS_AWAKE);
    }
    classes_on_machine_change(classes, machine);
}

static void offer_room(Classes *classes, ClassState sleepers, SchedMachine *machine)
{
    for (GList *link = classes->in_state[sleepers].head, *next; link; link = next) {
        JobClass *class = link->data;
        next = link->next;
        if (!has_shortage_within(class, &machine->free))
            continue;
        if (matches_now(classes, class, machine))
            set_state(classes, class, CLASS_AWAKE);
        else if (class->refused_for_now)
            set_state(classes, class, CLASS_AWAITS_ROOM_OR_CLOCK);
    }
}

void classes_on_machine_change(Classes *classes, SchedMachine *machine)
{
    offer_room(classes, CLASS_AWAITS_ROOM_OR_CLOCK, machine);
    offer_room(classes, CLASS_AWAITS_ROOM, machine);
}

void classes_forget_machines(Classes *classes, const MachineClass *machines)
{
    for (ClassState state = 0; state < CLASS_STATE_COUNT; state++) {
        for (GList *link = classes->in_state[state].head; link; link = link->next)
            verdicts_forget(&((JobClass *)link->data)->verdicts, machines);
    }
}
