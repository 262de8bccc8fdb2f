#include "sched/quota.h"
#include "classad/inspect.h"
#include "job/attr.h"

/* HTCondor's keys for a group without quota and for <none>. */
static const double no_quota_key = 3.3e38, last_key = 3.4e38;

/* A waiting job has no weight until it has a machine, so its cores count at the pool's mean weight. */
double quota_waiting_weight(Board *board, const Submitter *submitter)
{
    const Pool *pool = board->pool;
    double cores = 0;

    for (const GList *link = submitter->queues.head; link && cores < pool->cores; link = link->next) {
        const ClassQueue *queue = link->data;
        if (queue->class->state != CLASS_AWAITS_MACHINE && resources_fit(&queue->place.need.request, &pool->largest) &&
            classes_may_match(board->classes, queue->class))
            cores += queue->cores;
    }
    return cores > 0 ? cores * (pool->weight / pool->cores) : 0;
}

static void allocate(Board *board)
{
    GPtrArray *groups = board->ledger->groups;

    for (guint i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        group->demand = group->in_use;
        for (guint j = 0; j < group->submitters->len; j++)
            group->demand += quota_waiting_weight(board, group->submitters->pdata[j]);
    }
    groups_allocate(groups);
    board->allocation_version = board->ledger->version;
}

double quota_allocated(Board *board, const Group *group)
{
    if (board->allocation_version != board->ledger->version)
        allocate(board);
    return group->allocated;
}

bool quota_covers(Board *board, const Group *group, double weight)
{
    double wanted = group->in_use + weight - WEIGHT_TOLERANCE;

    return wanted <= group->quota || wanted <= quota_allocated(board, group);
}

static bool reads_allocation(const GArray *references, Name allocated)
{
    for (guint i = 0; i < references->len; i++) {
        if (name_equal(g_array_index(references, Reference, i).name, allocated))
            return true;
    }
    return false;
}

/* A key that reads only the group's quota and use stays good until one of them changes. */
static void evaluate_key(Board *board, Group *group)
{
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_autoptr(Ad) ad = ad_new(NULL);
    Name allocated = name_intern("GroupResourcesAllocated");
    bool drifts = expr_references(board->policy->group_sort, references) || reads_allocation(references, allocated);

    ad_set_string(ad, ATTR(AccountingGroup), group->policy->name);
    ad_set_real(ad, name_intern("GroupQuota"), group->quota);
    ad_set_real(ad, name_intern("GroupResourcesInUse"), group->in_use);
    if (drifts)
        ad_set_real(ad, allocated, quota_allocated(board, group));

    g_auto(Value) value = expr_eval(board->policy->group_sort, ad, NULL, &board->world);
    group->key_failed = value_is_faulty(&value);
    if (group->key_failed)
        faults_note(board->faults, "GROUP_SORT_EXPR", group->policy->name, "that group goes last");
    if (group->key_failed || !value_to_real(&value, &group->key))
        group->key = last_key;
    group->key_version = drifts ? board->ledger->version : UINT64_MAX;
}

double quota_sort_key(Board *board, Group *group)
{
    if (!group->parent)
        return last_key;
    if (!board->policy->group_sort)
        return group->quota > 0 ? group->in_use / group->quota : no_quota_key;
    if (group->key_version < board->ledger->version)
        evaluate_key(board, group);
    return group->key;
}

static JobId oldest_job(const Group *group)
{
    JobId oldest = {INT32_MAX, INT32_MAX};

    for (guint i = 0; i < group->submitters->len; i++) {
        JobId id = backlog_oldest_job(group->submitters->pdata[i]);
        if (job_id_compare(id, oldest) < 0)
            oldest = id;
    }
    return oldest;
}

bool quota_group_precedes(Board *board, Group *group, Group *other)
{
    if (!group->parent || !other->parent)
        return group->parent != NULL;

    double key = quota_sort_key(board, group), other_key = quota_sort_key(board, other);
    if (key != other_key)
        return key < other_key;
    if (group->last_start_serial != other->last_start_serial)
        return group->last_start_serial < other->last_start_serial;
    return job_id_compare(oldest_job(group), oldest_job(other)) < 0;
}
