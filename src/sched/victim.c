#include "sched/victim.h"
#include "job/attr.h"
#include "job/status.h"
#include "sched/jobcount.h"

#include <float.h>

/* The search on one machine. */
typedef struct {
    Board *board;
    const Contender *newcomer;
    SchedMachine *machine;
    Ghost *future; /* without the victims so far */
    Grant wanted;  /* its portions are borrowed */
    double machine_rank, key;
    double time; /* by which a victim must have retired */
} Siege;

static double number_or(Board *board, const Expr *expr, const Ad *my, const Ad *target, double fallback)
{
    double number;

    if (!expr)
        return fallback;
    g_auto(Value) value = expr_eval(expr, my, target, &board->world);
    return value_to_real(&value, &number) && !isnan(number) ? number : fallback;
}

static double rank_on(Board *board, const SchedMachine *machine, const SchedJob *job)
{
    return number_or(board, ad_lookup(machine->ad, ATTR(Rank)), machine->ad, job->ad, 0);
}

/* A job may shorten the machine's retirement time, but not lengthen it. */
static double retirement_end(Board *board, const SchedJob *job)
{
    const Ad *machine = job->claim->machine->ad;
    double granted = number_or(board, ad_lookup(machine, ATTR(MaxJobRetirementTime)), machine, job->ad, 0);
    double asked = number_or(board, ad_lookup(job->ad, ATTR(MaxJobRetirementTime)), job->ad, machine, INFINITY);

    return fmin(granted, asked) > 0 ? job->claim->start_time + fmin(granted, asked) : -INFINITY;
}

typedef enum { ROLE_SUBMITTER, ROLE_REMOTE, ROLE_COUNT } Role;

/* SubmitterUserPrio or RemoteUserPrio, and so on. */
typedef struct {
    Name priority, in_use, group, negotiating_group, regroups, quota, group_in_use;
} PartyNames;

/* To make them for each victim would take half of a search's time. */
static const PartyNames *names_of(Role role)
{
    static PartyNames names[ROLE_COUNT];

    if (names[role].priority.key)
        return &names[role];

    Name prefix = name_intern(role == ROLE_REMOTE ? "Remote" : "Submitter");
    names[role] = (PartyNames){
        .priority = name_with_affixes("", prefix, "UserPrio"),
        .in_use = name_with_affixes("", prefix, "UserResourcesInUse"),
        .group = name_with_affixes("", prefix, "Group"),
        .negotiating_group = name_with_affixes("", prefix, "NegotiatingGroup"),
        .regroups = name_with_affixes("", prefix, "Autoregroup"),
        .quota = name_with_affixes("", prefix, "GroupQuota"),
        .group_in_use = name_with_affixes("", prefix, "GroupResourcesInUse"),
    };
    return &names[role];
}

static void publish_party(const Board *board, Role role, const Submitter *submitter, Ad *ad)
{
    const Group *group = submitter->group;
    const PartyNames *names = names_of(role);

    ad_set_real(ad, names->priority, ledger_priority(board->ledger, submitter));
    ad_set_real(ad, names->in_use, submitter->usage.weight);
    ad_set_string(ad, names->group, group->policy->name);
    ad_set_string(ad, names->negotiating_group, group->policy->name);
    ad_set_bool(ad, names->regroups, group->policy->regroups);
    ad_set_real(ad, names->quota, group->quota);
    ad_set_real(ad, names->group_in_use, group->in_use);
}

/* The victim's slot, which is MY in both expressions. */
static Ad *new_claimed_slot(const Siege *siege, const SchedJob *job)
{
    const Claim *claim = job->claim;
    Ad *slot = machine_slot_ad(siege->machine, &claim->grant);
    const char *user = ad_get_string(job->ad, ATTR(User), claim->submitter->name);

    publish_party(siege->board, ROLE_REMOTE, claim->submitter, slot);
    publish_party(siege->board, ROLE_SUBMITTER, siege->newcomer->bid.turn.submitter, slot);
    ad_set_string(slot, ATTR(RemoteUser), user);
    ad_set_string(slot, ATTR(RemoteOwner), user);
    ad_set_string(slot, ATTR(AccountingGroup), claim->submitter->name);
    ad_set_string(slot, ATTR(State), "Claimed");
    ad_set_string(slot, ATTR(Activity), "Busy");
    ad_set_int(slot, ATTR(EnteredCurrentState), (int64_t)claim->start_time);
    ad_set_int(slot, ATTR(EnteredCurrentActivity), (int64_t)claim->start_time);
    ad_set_int(slot, name_intern("JobStart"), (int64_t)claim->start_time);
    ad_set_int(slot, name_intern("TotalJobRunTime"), (int64_t)(siege->board->clock - claim->start_time));
    ad_set_real(slot, name_intern("CurrentRank"), rank_on(siege->board, siege->machine, job));
    return slot;
}

/* The newcomer's key after starting must still be the lower, or the two would evict each other in turn. */
static bool has_worse_key(const Siege *siege, const SchedJob *job)
{
    Submitter *submitter = job->claim->submitter;
    int64_t serial = siege->board->policy->shares_by_job_count ? job_serial(job->ad) : 0;

    return submitter != siege->newcomer->bid.turn.submitter &&
           siege->key < submitter_key(siege->board, submitter, serial);
}

static bool meets_requirements(const Siege *siege, const Ad *slot, const Ad *newcomer)
{
    Board *board = siege->board;
    Submitter *submitter = siege->newcomer->bid.turn.submitter;
    g_auto(Value) value = expr_eval(board->policy->preemption_requirements, slot, newcomer, &board->world);
    bool holds;

    if (value_is_faulty(&value)) {
        submitter->preemption_failed = true;
        faults_note(board->faults, "PREEMPTION_REQUIREMENTS", submitter->name, "nothing is evicted for that job");
    }
    return value_to_bool(&value, &holds) && holds;
}

/* By default, as in HTCondor: the worst priority, then the shortest run. */
static double rank_victim(const Siege *siege, const Claim *claim, const Ad *slot, const Ad *newcomer)
{
    Board *board = siege->board;
    double rank;

    if (!board->policy->preemption_rank)
        return ledger_priority(board->ledger, claim->submitter) * 1e6 - (board->clock - claim->start_time);

    g_auto(Value) value = expr_eval(board->policy->preemption_rank, slot, newcomer, &board->world);
    if (value_is_faulty(&value))
        faults_note(board->faults, "PREEMPTION_RANK", claim->submitter->name, "it counts as 0");
    return value_to_real(&value, &rank) && !isnan(rank) ? rank : 0;
}

/* Fills in whether it is by rank, and how gladly. */
static bool may_evict(const Siege *siege, Victim *victim)
{
    Board *board = siege->board;
    double rank = rank_on(board, siege->machine, victim->job);

    victim->by_rank = siege->machine_rank > rank;
    if (!victim->by_rank &&
        (siege->machine_rank < rank || !board->policy->preemption_requirements || !has_worse_key(siege, victim->job)))
        return false;
    if (retirement_end(board, victim->job) > siege->time)
        return false;

    g_autoptr(Ad) slot = new_claimed_slot(siege, victim->job);
    g_autoptr(Ad) newcomer = ad_new(siege->newcomer->job->ad);
    publish_party(board, ROLE_SUBMITTER, siege->newcomer->bid.turn.submitter, newcomer);
    victim->rank = rank_victim(siege, victim->job->claim, slot, newcomer);
    return victim->by_rank || meets_requirements(siege, slot, newcomer);
}

static double part_covered(int64_t wanted, int64_t free, int64_t freed)
{
    return wanted > free ? (double)MIN(freed, wanted - free) / (double)(wanted - free) : 0;
}

/* How much of what is lacking a grant would free: the sum, over the resources, of the fraction of each. */
static double relief(const Siege *siege, const Grant *grant)
{
    const Ghost *future = siege->future;
    double sum = 0;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        sum += part_covered(siege->wanted.amounts.amount[resource], future->free.amount[resource],
                            grant->amounts.amount[resource]);
    for (guint i = 0; i < stock_size(future->stock); i++) {
        const StockItem *item = stock_item(future->stock, i);
        sum += part_covered(portions_amount(siege->wanted.portions, item->name), item->free,
                            portions_amount(grant->portions, item->name));
    }
    return sum;
}

static bool has_room_on(const Siege *siege, SchedMachine *machine)
{
    const Contender *newcomer = siege->newcomer;
    Match match;

    return seat_suits(siege->board, &newcomer->bid, &newcomer->job->batch->place.need, machine, &match) == SEAT_FREE;
}

static bool is_preferred(const Victim *victim, const Victim *other)
{
    return victim->by_rank != other->by_rank ? victim->by_rank : victim->rank > other->rank;
}

static bool is_chosen(const GArray *victims, const SchedJob *job)
{
    for (guint i = 0; i < victims->len; i++) {
        if (g_array_index(victims, Victim, i).job == job)
            return true;
    }
    return false;
}

/* The job that frees the most of what is lacking; without a job if none frees any. */
static Victim next_victim(const Siege *siege, const GArray *victims)
{
    Victim best = {0};
    double most = 0;

    for (GList *link = siege->machine->jobs.head; link; link = link->next) {
        Victim victim = {.job = job_of_link(link)};
        double freed = victim.job->claim->leaving ? 0 : relief(siege, &victim.job->claim->grant);
        if (freed > 0 && freed >= most && !is_chosen(victims, victim.job) && may_evict(siege, &victim) &&
            (freed > most || is_preferred(&victim, &best))) {
            best = victim;
            most = freed;
        }
    }
    return best;
}

/* Each victim is judged with the earlier ones already out of their submitters' accounts. */
static bool gather_victims(const Siege *siege, GArray *victims)
{
    bool enough;

    while (!(enough = has_room_on(siege, siege->future))) {
        Victim victim = next_victim(siege, victims);
        if (!victim.job)
            break;
        g_array_append_val(victims, victim);
        ghost_give_back(siege->future, &victim.job->claim->grant);
        claim_count(siege->board, victim.job->claim, -1);
    }
    for (guint i = 0; i < victims->len; i++)
        claim_count(siege->board, g_array_index(victims, Victim, i).job->claim, 1);
    return enough;
}

/* Later victims, taken for one resource, may have freed enough of another. */
static void spare_needless(const Siege *siege, GArray *victims)
{
    for (guint i = victims->len; i-- > 0;) {
        const Grant *grant = &g_array_index(victims, Victim, i).job->claim->grant;
        ghost_take(siege->future, grant);
        if (has_room_on(siege, siege->future))
            g_array_remove_index(victims, i);
        else
            ghost_give_back(siege->future, grant);
    }
}

/* A job that was removed or held keeps its claim until its processes are gone. */
static void notice_stopping_jobs(const SchedMachine *machine)
{
    for (GList *link = machine->jobs.head; link; link = link->next) {
        int64_t status = ad_get_int(job_of_link(link)->ad, ATTR(JobStatus), JOB_RUNNING);
        if (status == JOB_REMOVED || status == JOB_HELD)
            claim_mark_leaving(job_of_link(link)->claim);
    }
}

static double key_after_start(Board *board, const Claim *claim, int64_t serial)
{
    claim_count(board, claim, 1);

    double key = submitter_key(board, claim->submitter, serial);
    claim_count(board, claim, -1);
    return key;
}

static bool besiege(Board *board, const Contender *newcomer, SchedMachine *machine, double time, Ouster *ouster)
{
    g_autoptr(Ghost) future = claims_foresee(machine);
    Siege siege = {
        .board = board,
        .newcomer = newcomer,
        .machine = machine,
        .future = future,
        .wanted = {newcomer->job->batch->place.need.request, ouster->claim->grant.portions},
        .machine_rank = rank_on(board, machine, newcomer->job),
        .key = key_after_start(board, ouster->claim, newcomer->bid.turn.serial),
        .time = time,
    };

    resources_raise_to(&siege.wanted.amounts, &ouster->match.needs);
    if (!gather_victims(&siege, ouster->victims))
        return false;
    spare_needless(&siege, ouster->victims);
    resources_lower_to(&ouster->claim->grant.amounts, &future->free);
    return ouster->victims->len > 0 || (machine->leaving > 0 && !has_room_on(&siege, machine));
}

static Ouster *plan_for_time(Board *board, const Contender *newcomer, SchedMachine *machine, double time)
{
    const Need *need = &newcomer->job->batch->place.need;
    Ghost *empty = machine_when_empty(machine);
    Match match;

    if (!machine->jobs.head || seat_suits(board, &newcomer->bid, need, empty, &match) != SEAT_FREE ||
        seat_is_reserved(board, &newcomer->bid.turn, need, machine))
        return NULL;

    g_autoptr(Ouster) ouster = g_new(Ouster, 1);
    *ouster = (Ouster){claim_draft(board, newcomer->bid.queue, need, &match, empty),
                       g_array_new(FALSE, FALSE, sizeof(Victim)), match};
    ouster->claim->machine = machine;
    notice_stopping_jobs(machine);
    return besiege(board, newcomer, machine, time, ouster) ? g_steal_pointer(&ouster) : NULL;
}

Ouster *ouster_plan(Board *board, const Contender *newcomer, SchedMachine *machine)
{
    return plan_for_time(board, newcomer, machine, board->clock);
}

double ouster_retirement_end(Board *board, const Contender *newcomer, SchedMachine *machine)
{
    g_autoptr(Ouster) ouster = plan_for_time(board, newcomer, machine, DBL_MAX);
    double end = -INFINITY;

    for (guint i = 0; ouster && i < ouster->victims->len; i++)
        end = fmax(end, retirement_end(board, g_array_index(ouster->victims, Victim, i).job));
    return end;
}

void ouster_free(Ouster *ouster)
{
    g_clear_pointer(&ouster->claim, claim_free);
    g_array_unref(ouster->victims);
    g_free(ouster);
}

/* The one that is least gladly evicted. There must be one. */
static const Victim *dearest(const GArray *victims)
{
    const Victim *found = &g_array_index(victims, Victim, 0);

    for (guint i = 1; i < victims->len; i++) {
        if (is_preferred(found, &g_array_index(victims, Victim, i)))
            found = &g_array_index(victims, Victim, i);
    }
    return found;
}

bool ouster_is_better(const Ouster *ouster, const Ouster *other)
{
    if (ouster->victims->len != other->victims->len)
        return ouster->victims->len < other->victims->len;
    if (match_outranks(&ouster->match, &other->match))
        return true;
    return !match_outranks(&other->match, &ouster->match) && ouster->victims->len > 0 &&
           is_preferred(dearest(ouster->victims), dearest(other->victims));
}
