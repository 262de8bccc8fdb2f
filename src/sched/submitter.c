#include "sched/submitter.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <math.h>

/* What `nice_user = true` puts before the user's name. */
static const char nice_prefix[] = "nice-user.";

static void free_submitter(void *data)
{
    Submitter *submitter = data;

    g_free(submitter->name);
    g_free(submitter->user_name);
    g_free(submitter);
}

Ledger *ledger_new(const Policy *policy, double now)
{
    Ledger *ledger = g_new(Ledger, 1);

    *ledger = (Ledger){
        .policy = policy,
        .now = now,
        .submitters = g_ptr_array_new_with_free_func(free_submitter),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .changed = g_ptr_array_new(),
    };
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_ptr_array_unref(ledger->changed);
    g_hash_table_unref(ledger->by_name);
    g_ptr_array_unref(ledger->submitters);
    g_free(ledger);
}

static Submitter *add_submitter(Ledger *ledger, const char *name)
{
    const Policy *policy = ledger->policy;
    Submitter *submitter = g_new(Submitter, 1);

    *submitter = (Submitter){
        .name = g_strdup(name),
        .user_name = g_strndup(name, strrchr(name, '@') - name),
        .factor = g_str_has_prefix(name, nice_prefix) ? policy->nice_factor : policy->default_factor,
        .usage = {.time = ledger->now, .real_priority = LOWEST_REAL_PRIORITY},
        .key_time = NAN,
    };
    g_ptr_array_add(ledger->submitters, submitter);
    g_hash_table_insert(ledger->by_name, submitter->name, submitter);
    return submitter;
}

static Submitter *find_in_domain(Ledger *ledger, const char *user)
{
    g_autofree char *name = g_strconcat(user, "@", ledger->policy->uid_domain, NULL);

    return ledger_find(ledger, name);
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
    g_autofree char *group = ad_eval_string(job, ATTR(AccountingGroup));

    if (!group || !*group)
        return find_in_domain(ledger, ad_get_string(job, ATTR(Owner), ""));

    Submitter *submitter = find_in_domain(ledger, group);
    const char *user = ad_get_string(job, ATTR(AcctGroupUser), "");
    if (*user && ends_in_user(group, user) && !g_str_equal(user, submitter->user_name)) {
        g_free(submitter->user_name);
        submitter->user_name = g_strdup(user);
    }
    return submitter;
}

void ledger_touch(Ledger *ledger, Submitter *submitter)
{
    usage_advance(&submitter->usage, ledger->now, ledger->policy->half_life);
    submitter->key_time = NAN;
    if (!submitter->changed)
        g_ptr_array_add(ledger->changed, submitter);
    submitter->changed = true;
}

void ledger_note_start(Ledger *ledger, Submitter *submitter)
{
    ledger_touch(ledger, submitter);
    submitter->last_start_time = ledger->now;
    submitter->last_start_serial = ++ledger->starts;
}

/* Serving the smallest (in use + 0.5) * priority is Webster's apportionment: shares come out inverse to priority. */
double ledger_key(const Ledger *ledger, Submitter *submitter)
{
    if (submitter->key_time != ledger->now) {
        double priority = usage_priority_at(&submitter->usage, ledger->now, ledger->policy->half_life);
        submitter->key = (submitter->usage.weight + 0.5) * (priority * submitter->factor);
        submitter->key_time = ledger->now;
    }
    return submitter->key;
}
