#include "sched/submitter.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <math.h>

/* What `nice_user = true` puts before the user's name. */
static const char nice_prefix[] = "nice-user.";

/* Tallies of starts are part of every stored record, so each is kept to about this many marks. */
enum { MOST_MARKS = 60 };

static const double recent_starts_window = 3600;

static void free_submitter(void *data)
{
    Submitter *submitter = data;

    tally_clear(&submitter->submitted);
    tally_clear(&submitter->started);
    tally_clear(&submitter->started_express);
    g_clear_pointer(&submitter->openings.times, g_array_unref);
    g_free(submitter->name);
    g_free(submitter->declared_user);
    g_free(submitter);
}

Ledger *ledger_new(const Policy *policy, double now)
{
    Ledger *ledger = g_new(Ledger, 1);

    *ledger = (Ledger){
        .policy = policy,
        .now = now,
        .version = 1,
        .submitters = g_ptr_array_new_with_free_func(free_submitter),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .groups = groups_new(policy),
        .changed = g_ptr_array_new(),
        .scratch = g_string_new(NULL),
    };
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_string_free(ledger->scratch, TRUE);
    g_ptr_array_unref(ledger->changed);
    g_ptr_array_unref(ledger->groups);
    g_hash_table_unref(ledger->by_name);
    g_ptr_array_unref(ledger->submitters);
    g_free(ledger);
}

static char *without_domain(const char *name)
{
    return g_strndup(name, strrchr(name, '@') - name);
}

static double default_factor(const Ledger *ledger, const Submitter *submitter)
{
    if (submitter->group->policy->factor > 0)
        return submitter->group->policy->factor;
    return g_str_has_prefix(submitter->name, nice_prefix) ? ledger->policy->nice_factor
                                                          : ledger->policy->default_factor;
}

char *submitter_factor_source(const Submitter *submitter)
{
    if (submitter->factor_was_set)
        return g_strdup("userprio -setfactor");
    if (submitter->group->policy->factor > 0)
        return g_strconcat("GROUP_PRIO_FACTOR_", submitter->group->policy->name, NULL);
    return g_strdup(g_str_has_prefix(submitter->name, nice_prefix) ? "NICE_USER_PRIO_FACTOR" : "DEFAULT_PRIO_FACTOR");
}

static void join_group(Ledger *ledger, Submitter *submitter)
{
    g_autofree char *name = without_domain(submitter->name);
    Group *group = ledger->groups->pdata[policy_enclosing_group(ledger->policy, name) + 1];

    submitter->group = group;
    submitter->preemption_failed = false;
    g_ptr_array_add(group->submitters, submitter);
    group->last_start_serial = MAX(group->last_start_serial, submitter->last_start_serial);
    if (!submitter->factor_was_set)
        submitter->factor = default_factor(ledger, submitter);
    ledger_note_change(ledger, submitter);
}

void ledger_follow_policy(Ledger *ledger)
{
    g_ptr_array_unref(ledger->groups);
    ledger->groups = groups_new(ledger->policy);
    for (guint i = 0; i < ledger->submitters->len; i++)
        join_group(ledger, ledger->submitters->pdata[i]);
}

static Submitter *add_submitter(Ledger *ledger, const char *name)
{
    Submitter *submitter = g_new(Submitter, 1);

    *submitter = (Submitter){
        .name = g_strdup(name),
        .ceiling = -1,
        .usage = {.time = ledger->now, .real_priority = LOWEST_REAL_PRIORITY},
        .alarm = INFINITY,
    };
    join_group(ledger, submitter);
    g_ptr_array_add(ledger->submitters, submitter);
    g_hash_table_insert(ledger->by_name, submitter->name, submitter);
    return submitter;
}

static Submitter *find_in_domain(Ledger *ledger, const char *user)
{
    g_string_append_c(g_string_assign(ledger->scratch, user), '@');
    return ledger_find(ledger, g_string_append(ledger->scratch, ledger->policy->uid_domain)->str);
}

Submitter *ledger_find(Ledger *ledger, const char *name)
{
    if (!strchr(name, '@'))
        return find_in_domain(ledger, name);

    Submitter *submitter = g_hash_table_lookup(ledger->by_name, name);
    return submitter ? submitter : add_submitter(ledger, name);
}

static bool ends_in_user(const char *group, const char *user)
{
    return g_str_has_suffix(group, user) &&
           (g_str_equal(group, user) || group[strlen(group) - strlen(user) - 1] == '.');
}

Submitter *ledger_find_for_job(Ledger *ledger, const Ad *job)
{
    g_auto(Value) group = ad_eval(job, ATTR(AccountingGroup));

    if (group.type != VALUE_STRING || !*group.string)
        return find_in_domain(ledger, ad_get_string(job, ATTR(Owner), ""));

    Submitter *submitter = find_in_domain(ledger, group.string);
    const char *user = ad_get_string(job, ATTR(AcctGroupUser), "");
    if (*user && !submitter->declared_user && ends_in_user(group.string, user)) {
        submitter->declared_user = g_strdup(user);
        ledger_note_change(ledger, submitter);
    }
    return submitter;
}

char *submitter_user_name(const Submitter *submitter)
{
    const Group *group = submitter->group;

    if (submitter->declared_user)
        return g_strdup(submitter->declared_user);
    return without_domain(submitter->name + (group->parent ? strlen(group->policy->name) + 1 : 0));
}

void ledger_note_change(Ledger *ledger, Submitter *submitter)
{
    ledger->version++;
    submitter->key_time = NAN;
    for (SubmitterRule rule = 0; rule < SUBMITTER_RULE_COUNT; rule++)
        submitter->rulings[rule].good_until = -INFINITY;
}

void ledger_touch(Ledger *ledger, Submitter *submitter)
{
    usage_advance(&submitter->usage, ledger->now, ledger->policy->half_life);
    ledger_note_change(ledger, submitter);
    if (!submitter->changed)
        g_ptr_array_add(ledger->changed, submitter);
    submitter->changed = submitter->listed = true;
}

void ledger_step_time(Ledger *ledger, double seconds)
{
    ledger->now += seconds;
    ledger->version++;
    for (guint i = 0; i < ledger->submitters->len; i++) {
        Submitter *submitter = ledger->submitters->pdata[i];
        submitter->usage.time += seconds;
        submitter->spent_time += seconds;
        submitter->last_start_time += submitter->last_start_serial ? seconds : 0;
        tally_step_time(&submitter->submitted, seconds);
        tally_step_time(&submitter->started, seconds);
        tally_step_time(&submitter->started_express, seconds);
        if (submitter->listed)
            ledger_touch(ledger, submitter);
    }
}

int64_t ledger_recent_starts(const Ledger *ledger, Submitter *submitter)
{
    return tally_recent(&submitter->started, ledger->now, recent_starts_window);
}

void ledger_note_start(Ledger *ledger, Submitter *submitter, bool express)
{
    const Policy *policy = ledger->policy;

    ledger_touch(ledger, submitter);
    submitter->last_start_time = ledger->now;
    submitter->group->last_start_serial = submitter->last_start_serial = ++ledger->starts;
    usage_charge(&submitter->usage, policy->start_charge, policy->half_life);
    ledger_recent_starts(ledger, submitter);
    tally_add(&submitter->started, ledger->now, 1, recent_starts_window / MOST_MARKS);
    if (express)
        tally_add(&submitter->started_express, ledger->now, 1,
                  policy->express_jobs > MOST_MARKS ? policy->express_window / MOST_MARKS : 0);
}

void ledger_delete(Ledger *ledger, Submitter *submitter)
{
    ledger_touch(ledger, submitter);
    usage_reset(&submitter->usage);
    submitter->usage.real_priority = LOWEST_REAL_PRIORITY;
    submitter->factor_was_set = false;
    submitter->factor = default_factor(ledger, submitter);
    submitter->floor = 0;
    submitter->ceiling = -1;
    submitter->ended_jobs = 0;
    submitter->run_time = 0;
    submitter->listed = submitter->usage.jobs + submitter->idle_jobs + submitter->held_jobs > 0;
}

double ledger_priority(const Ledger *ledger, const Submitter *submitter)
{
    return usage_priority_at(&submitter->usage, ledger->now, ledger->policy->half_life) * submitter->factor;
}
