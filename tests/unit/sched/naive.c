#include "naive.h"
#include "job/attr.h"

#include <math.h>

/* Lists of numbers, of which the smallest goes first. */
enum { KEY_LENGTH = 12, KEY_GROUP_PARTS = 6 };
typedef struct {
    double part[KEY_LENGTH];
} Key;

static const char *const limit_names[] = {"license", "db.read"};

static int compare_keys(const Key *key, const Key *other, int length)
{
    for (int i = 0; i < length; i++) {
        if (key->part[i] != other->part[i])
            return key->part[i] < other->part[i] ? -1 : 1;
    }
    return 0;
}

static double number(const Rig *rig, const Expr *expr, const Ad *my, const Ad *target, double fallback)
{
    if (!expr)
        return fallback;

    g_auto(Value) value = expr_eval(expr, my, target, &(World){.now = (int64_t)rig->now});
    double result;
    return value_to_real(&value, &result) ? result : fallback;
}

static double attribute(const Rig *rig, const char *name, const Ad *my, const Ad *target, double fallback)
{
    return number(rig, ad_lookup(my, name_intern(name)), my, target, fallback);
}

static double setting(const Rig *rig, const char *prefix, const char *name, double fallback)
{
    g_autofree char *whole = g_strconcat(prefix, name, NULL);
    g_autofree char *text = config_expand(rig->config, whole, NULL, NULL);

    return !text ? fallback : g_str_equal(text, "true") ? 1 : g_ascii_strtod(text, NULL);
}

/* Who runs what */

static const char *user_of(const Job *job)
{
    return ad_get_string(job->ad, ATTR(AccountingGroup), ad_get_string(job->ad, ATTR(Owner), NULL));
}

static bool is_within(const char *name, const char *group)
{
    return g_str_has_prefix(name, group) && name[strlen(group)] == '.';
}

static const char *group_of(const Rig *rig, const Job *job)
{
    const char *longest = "";

    for (const char *const *group = rig->groups; *group; group++) {
        if (is_within(user_of(job), *group) && strlen(*group) > strlen(longest))
            longest = *group;
    }
    return longest;
}

static double units_of(const Job *job, const char *limit)
{
    const char *item = strstr(ad_get_string(job->ad, ATTR(ConcurrencyLimits), ""), limit);

    return !item ? 0 : item[strlen(limit)] == ':' ? g_ascii_strtod(item + strlen(limit) + 1, NULL) : 1;
}

/* The running jobs to add up; what is NULL selects all. */
typedef struct {
    const char *user, *subtree, *limit;
    const Machine *machine;
} Sum;

typedef struct {
    double jobs, cores, units, boards, capped;
} Total;

static Total add_up(const Rig *rig, Sum sum)
{
    Total total = {0};

    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *job = rig->jobs->pdata[i];
        if (job->state != RUNNING || (sum.machine && job->machine != sum.machine) ||
            (sum.user && !g_str_equal(user_of(job), sum.user)) ||
            (sum.subtree && !is_within(user_of(job), sum.subtree)))
            continue;
        total.jobs++;
        total.cores += (double)job->grant.amount[RESOURCE_CPUS];
        total.units += sum.limit ? units_of(job, sum.limit) : 0;
        total.boards += sum.machine ? attribute(rig, "RequestBoards", job->ad, NULL, 0) : 0;
        total.capped += ad_lookup(job->ad, ATTR(MaxPerMachine)) != NULL;
    }
    return total;
}

/* Machines */

Resources naive_free(const Rig *rig, const Machine *machine)
{
    Resources free = resources_of_slot(machine->ad);

    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *job = rig->jobs->pdata[i];
        if (job->machine == machine)
            resources_subtract(&free, &job->grant);
    }
    return free;
}

static Ad *new_slot(const Rig *rig, const Machine *machine)
{
    Ad *slot = ad_new(machine->ad);
    Resources free = naive_free(rig, machine);
    double boards = attribute(rig, "Boards", slot, NULL, 0);

    resources_publish(&free, slot);
    if (boards > 0)
        ad_set_real(slot, name_intern("Boards"), boards - add_up(rig, (Sum){.machine = machine}).boards);
    return slot;
}

static bool can_grant(const Rig *rig, const Job *job, const Ad *slot, Resources *grant)
{
    static const char *const requests[] = {"RequestCpus", "RequestMemory", "RequestDisk"};
    static const double steps[] = {1, 128, 1024};
    Resources free = resources_of_slot(slot);

    for (int i = 0; i < RESOURCE_COUNT; i++) {
        double request = fmax(attribute(rig, requests[i], job->ad, slot, INFINITY), 1);
        if (request > (double)free.amount[i])
            return false;
        grant->amount[i] = (int64_t)fmin(ceil(request / steps[i]) * steps[i], (double)free.amount[i]);
    }
    return attribute(rig, "RequestBoards", job->ad, slot, 0) <= attribute(rig, "Boards", slot, NULL, INFINITY);
}

static bool accepts(const Rig *rig, const Ad *my, const Ad *target)
{
    return attribute(rig, "Requirements", my, target, 0) != 0;
}

static bool matches(const Rig *rig, const Job *job, const Ad *slot, Resources *grant)
{
    return can_grant(rig, job, slot, grant) && accepts(rig, job->ad, slot) && accepts(rig, slot, job->ad);
}

static bool is_full_of_kind(const Rig *rig, const Job *job, const Machine *machine)
{
    double most = attribute(rig, "MaxPerMachine", job->ad, NULL, INFINITY);

    return isfinite(most) && add_up(rig, (Sum){.user = user_of(job), .machine = machine}).capped >= most;
}

/* Gates */

typedef struct {
    Rig *rig;
    const GArray *log;
    Job *job;
    Ad *submitter;
} Case;

static double rule(const Case *c, const char *name)
{
    return number(c->rig, config_expr(c->rig->config, name), c->submitter, NULL, INFINITY);
}

static double job_count_priority(const Case *c)
{
    double earlier = 0, window = config_real(c->rig->config, "JOB_COUNT_WINDOW");

    for (Job **other = (Job **)c->rig->jobs->pdata; *other != c->job; other++)
        earlier += g_str_equal(user_of(*other), user_of(c->job)) && (*other)->submit_time + window > c->rig->now;
    return floor(10000 - config_real(c->rig->config, "JOB_COUNT_STEP") * earlier + 1e-6);
}

/* What the log says of a job's submitter, its group and the pool. */
typedef struct {
    double last_start, last_group_start, express_starts, pool_starts, spent_tokens;
} Past;

static Past read_log(const Case *c)
{
    const Rig *rig = c->rig;
    Past past = {.last_start = -1, .last_group_start = -1};
    double spent_time = 0, delay = config_real(rig->config, "JOB_START_DELAY");
    double window = config_real(rig->config, "EXPRESS_WINDOW");

    for (guint i = 0; i < c->log->len; i++) {
        const Decision *start = &g_array_index(c->log, Decision, i);
        past.pool_starts += start->pool_is_slow && start->time + delay > rig->now;
        if (g_str_equal(group_of(rig, start->job), group_of(rig, c->job)))
            past.last_group_start = i;
        if (!g_str_equal(user_of(start->job), user_of(c->job)))
            continue;
        past.last_start = i;
        past.express_starts += start->express && start->time + window > rig->now;
        if (isfinite(start->rate)) {
            past.spent_tokens = fmax(past.spent_tokens - start->rate * (start->time - spent_time), 0) + 1;
            spent_time = start->time;
        }
    }
    past.spent_tokens = fmax(past.spent_tokens - rule(c, "SUBMITTER_START_RATE") * (rig->now - spent_time), 0);
    return past;
}

static bool is_express(const Case *c, const Past *past)
{
    return attribute(c->rig, "AllowedExecuteDuration", c->job->ad, NULL, INFINITY) <=
               setting(c->rig, "", "EXPRESS_MAX_DURATION", 0) &&
           past->express_starts < (double)config_int(c->rig->config, "EXPRESS_JOBS");
}

static bool is_over_quota(const Rig *rig, const Job *job, double cores)
{
    for (const char *const *group = rig->groups; *group; group++) {
        if (is_within(user_of(job), *group) && !setting(rig, "GROUP_ACCEPT_SURPLUS_", *group, 0) &&
            add_up(rig, (Sum){.subtree = *group}).cores + cores > setting(rig, "GROUP_QUOTA_", *group, 0))
            return true;
    }
    return false;
}

static bool regroups(const Rig *rig, const Job *job)
{
    return setting(rig, "GROUP_AUTOREGROUP_", group_of(rig, job), 0) != 0;
}

static bool is_over_limit(const Rig *rig, const Job *job, double jobs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(limit_names); i++) {
        double units = units_of(job, limit_names[i]);
        if (units > 0 && add_up(rig, (Sum){.limit = limit_names[i]}).units + jobs * units >
                             setting(rig, limit_names[i], "_LIMIT", INFINITY))
            return true;
    }
    return false;
}

/* The caps on so many more jobs and cores: a reason word, or NULL. */
static const char *exceeded_cap(const Case *c, double jobs, double cores)
{
    Total own = add_up(c->rig, (Sum){.user = user_of(c->job)});

    if (own.cores + cores > ad_get_real(c->submitter, ATTR(Ceiling), INFINITY) ||
        own.jobs + jobs > rule(c, "SUBMITTER_MAX_RUNNING"))
        return "submitter_limit";
    return add_up(c->rig, (Sum){0}).jobs + jobs > setting(c->rig, "", "MAX_JOBS_RUNNING", INFINITY) ? "pool_limit"
                                                                                                    : NULL;
}

static const char *closed_gate(const Case *c, double cores)
{
    const Rig *rig = c->rig;
    const char *cap = exceeded_cap(c, 1, cores);
    Past past = read_log(c);
    double rate = rule(c, "SUBMITTER_START_RATE"), burst = rule(c, "SUBMITTER_START_BURST");

    if (cap)
        return cap;
    if (past.pool_starts >= (double)config_int(rig->config, "JOB_START_COUNT") ||
        (isfinite(rate) && past.spent_tokens + 1 > fmax(isfinite(burst) ? burst : rate, 1)))
        return "start_rate";
    if (job_count_priority(c) < setting(rig, "", "JOB_COUNT_THROTTLE", -INFINITY) && !is_express(c, &past))
        return "throttled";
    if (is_over_quota(rig, c->job, cores) && !regroups(rig, c->job))
        return "group_quota";
    return is_over_limit(rig, c->job, 1) ? "concurrency_limit" : NULL;
}

void naive_assert_within_bounds(Rig *rig, const Job *job)
{
    g_autoptr(Ad) submitter = rig_describe(rig, user_of(job));
    g_autoptr(Ad) slot = new_slot(rig, job->machine);
    Resources free = naive_free(rig, job->machine), reported = rig_free_on(job->machine);
    Total kind = add_up(rig, (Sum){.user = user_of(job), .machine = job->machine});

    g_assert_true(resources_fit(&(Resources){0}, &free));
    g_assert_cmpmem(&reported, sizeof reported, &free, sizeof free);
    g_assert_cmpfloat(attribute(rig, "Boards", slot, NULL, 0), >=, 0);
    g_assert_cmpfloat(kind.capped, <=, attribute(rig, "MaxPerMachine", job->ad, NULL, INFINITY));
    g_assert_null(exceeded_cap(&(Case){rig, NULL, (Job *)job, submitter}, 0, 0));
    g_assert_true(regroups(rig, job) || !is_over_quota(rig, job, 0));
    g_assert_false(is_over_limit(rig, job, 0));
}

/* The order */

static bool is_in_line(const Rig *rig, const Job *job)
{
    return job->state == WAITING && attribute(rig, "DeferralTime", job->ad, NULL, 0) <= rig->now;
}

static double oldest_job(const Rig *rig, const Job *job, bool of_group)
{
    for (guint i = 0;; i++) {
        const Job *other = rig->jobs->pdata[i];
        if (is_in_line(rig, other) && (of_group ? g_str_equal(group_of(rig, other), group_of(rig, job))
                                                : g_str_equal(user_of(other), user_of(job))))
            return i;
    }
}

static double submitter_key(const Case *c)
{
    if (config_expr(c->rig->config, "SUBMITTER_SORT_EXPR"))
        return rule(c, "SUBMITTER_SORT_EXPR");
    if (g_str_equal(config_string(c->rig->config, "SHARE_POLICY"), "job_count"))
        return -job_count_priority(c);
    return (add_up(c->rig, (Sum){.user = user_of(c->job)}).cores + 0.5) * ad_get_real(c->submitter, ATTR(Priority), 0);
}

typedef struct {
    Decision decision;
    Key turn, machine;
    double limit_key;
} Option;

enum { PART_SUBMITTER_KEY = KEY_GROUP_PARTS };

static Key turn_key(const Case *c, const Past *past, double cores)
{
    const Rig *rig = c->rig;
    const char *group = group_of(rig, c->job);
    bool grouped = *group && !is_over_quota(rig, c->job, cores);
    double in_use = add_up(rig, (Sum){.user = user_of(c->job)}).cores;

    return (Key){{
        !is_express(c, past),
        in_use >= ad_get_real(c->submitter, ATTR(Floor), 0),
        !grouped,
        grouped ? add_up(rig, (Sum){.subtree = group}).cores / setting(rig, "GROUP_QUOTA_", group, 0) : 0,
        grouped ? past->last_group_start : 0,
        grouped ? oldest_job(rig, c->job, true) : 0,
        submitter_key(c),
        past->last_start,
        oldest_job(rig, c->job, false),
        -attribute(rig, "JobPrio", c->job->ad, NULL, 0),
        c->job->id.cluster,
        c->job->id.proc,
    }};
}

static Key machine_key(const Rig *rig, const Job *job, const Ad *slot)
{
    const Expr *pre = config_expr(rig->config, "NEGOTIATOR_PRE_JOB_RANK");

    return (Key){{
        -number(rig, pre ? pre : ad_lookup(slot, ATTR(Rank)), slot, job->ad, 0),
        -attribute(rig, "Rank", job->ad, slot, 0),
        -number(rig, config_expr(rig->config, "NEGOTIATOR_POST_JOB_RANK"), slot, job->ad, 0),
        ad_get_real(slot, ATTR(Cpus), 0),
        ad_get_real(slot, ATTR(Memory), 0),
        ad_get_real(slot, ATTR(Disk), 0),
    }};
}

static double limit_key(const Case *c)
{
    double most = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(limit_names); i++) {
        if (units_of(c->job, limit_names[i]) > 0)
            most = fmax(most, add_up(c->rig, (Sum){.user = user_of(c->job), .limit = limit_names[i]}).units);
    }
    return (most + 0.5) * ad_get_real(c->submitter, ATTR(PriorityFactor), 0);
}

/* Appends the job on the machine, if it could start there. */
static void add_option(Case c, Machine *machine, const Ad *slot, GArray *options)
{
    const Rig *rig = c.rig;
    Job *job = c.job;
    Decision decision = {job, machine, .time = rig->now,
                         .pool_is_slow = config_real(rig->config, "JOB_START_DELAY") > 0};

    if (!matches(rig, job, slot, &decision.grant) || is_full_of_kind(rig, job, machine))
        return;

    double cores = (double)decision.grant.amount[RESOURCE_CPUS];
    if (closed_gate(&c, cores))
        return;

    Past past = read_log(&c);
    decision.express = is_express(&c, &past);
    decision.rate = rule(&c, "SUBMITTER_START_RATE");
    Option option = {decision, turn_key(&c, &past, cores), machine_key(rig, job, slot), limit_key(&c)};
    g_array_append_val(options, option);
}

static bool share_submitter(const Option *option, const Option *other)
{
    return g_str_equal(user_of(option->decision.job), user_of(other->decision.job));
}

/* Within a submitter the key counts for nothing. */
static bool precedes(const Option *option, const Option *other)
{
    Key turn = option->turn;

    if (share_submitter(option, other))
        turn.part[PART_SUBMITTER_KEY] = other->turn.part[PART_SUBMITTER_KEY];

    int order = compare_keys(&turn, &other->turn, KEY_LENGTH);
    return order != 0 ? order < 0 : compare_keys(&option->machine, &other->machine, KEY_LENGTH) < 0;
}

static bool is_submitters_next(const Option *option, const GArray *options)
{
    for (guint i = 0; i < options->len; i++) {
        const Option *other = &g_array_index(options, Option, i);
        if (share_submitter(option, other) && precedes(other, option))
            return false;
    }
    return true;
}

static bool contests(const Option *option, const Option *holder)
{
    bool shares_limit = false;

    for (size_t i = 0; i < G_N_ELEMENTS(limit_names); i++)
        shares_limit |=
            units_of(option->decision.job, limit_names[i]) && units_of(holder->decision.job, limit_names[i]);
    return shares_limit && !share_submitter(option, holder) &&
           compare_keys(&option->turn, &holder->turn, KEY_GROUP_PARTS) == 0;
}

static bool wins_limit(const Option *option, const Option *other)
{
    Option tied = *option;

    tied.turn.part[PART_SUBMITTER_KEY] = other->turn.part[PART_SUBMITTER_KEY];
    return option->limit_key != other->limit_key ? option->limit_key < other->limit_key : precedes(&tied, other);
}

static const Option *share_limits(const Option *holder, const GArray *options)
{
    const Option *best = holder;

    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        if (contests(option, holder) && wins_limit(option, best))
            best = option;
    }
    return best == holder ? holder : share_limits(best, options);
}

static GArray *list_options(Rig *rig, const GArray *log)
{
    g_autoptr(GPtrArray) submitters = sched_describe_submitters(rig->sched);
    GArray *options = g_array_new(FALSE, FALSE, sizeof(Option));

    for (guint i = 0; i < rig->machines->len; i++) {
        Machine *machine = rig->machines->pdata[i];
        g_autoptr(Ad) slot = machine->handle ? new_slot(rig, machine) : NULL;
        for (guint j = 0; slot && j < rig->jobs->len; j++) {
            Job *job = rig->jobs->pdata[j];
            if (is_in_line(rig, job))
                add_option((Case){rig, log, job, description_of(submitters, user_of(job))}, machine, slot, options);
        }
    }
    return options;
}

Decision naive_decide(Rig *rig, const GArray *log)
{
    g_autoptr(GArray) options = list_options(rig, log);
    bool has_default_key = !config_expr(rig->config, "SUBMITTER_SORT_EXPR") &&
                           g_str_equal(config_string(rig->config, "SHARE_POLICY"), "usage");
    const Option *best = NULL;

    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        if ((!best || precedes(option, best)) && is_submitters_next(option, options))
            best = option;
    }
    if (!best)
        return (Decision){0};
    return (has_default_key ? share_limits(best, options) : best)->decision;
}

/* Reasons */

/* How many machines pass each test, the later ones of those that passed the earlier. */
typedef struct {
    int all, large, wanted, suitable, full_of_kind, with_room;
    double cores;
} Survey;

static void survey_machine(const Rig *rig, const Job *job, const Machine *machine, Survey *survey)
{
    g_autoptr(Ad) slot = new_slot(rig, machine);
    Resources now, when_empty;
    bool fits_now = matches(rig, job, slot, &now), is_large = can_grant(rig, job, machine->ad, &when_empty);
    bool fits_when_empty = matches(rig, job, machine->ad, &when_empty);

    survey->all++;
    survey->large += is_large;
    survey->wanted += is_large && accepts(rig, job->ad, machine->ad);
    if (!fits_now && !fits_when_empty)
        return;
    survey->suitable++;
    survey->with_room += fits_now;
    survey->full_of_kind += is_full_of_kind(rig, job, machine);
    survey->cores = fmin(survey->cores, (double)(fits_now ? now : when_empty).amount[RESOURCE_CPUS]);
}

const char *naive_reason(Rig *rig, const GArray *log, Job *job)
{
    Survey survey = {.cores = INFINITY};

    if (!is_in_line(rig, job))
        return job->state == HELD ? "held" : "deferred";
    for (guint i = 0; i < rig->machines->len; i++) {
        if (((Machine *)rig->machines->pdata[i])->handle)
            survey_machine(rig, job, rig->machines->pdata[i], &survey);
    }
    if (survey.all == 0)
        return "no_machines";
    if (survey.suitable == 0)
        return survey.large == 0 ? "too_large" : survey.wanted == 0 ? "requirements" : "machines_refuse";

    g_autoptr(Ad) submitter = rig_describe(rig, user_of(job));
    const char *gate = closed_gate(&(Case){rig, log, job, submitter}, survey.cores);
    if (gate)
        return gate;
    return survey.with_room > 0 || survey.full_of_kind == survey.suitable ? "max_per_machine" : "busy";
}
