#include "sched/record.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <math.h>

static GPtrArray *new_ad_array(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
}

/* What descriptions and records have in common. */
static Ad *new_submitter_ad(const Submitter *submitter, const Usage *usage)
{
    Ad *ad = ad_new(NULL);

    ad_set_string(ad, ATTR(Name), submitter->name);
    ad_set_string(ad, ATTR(UserName), submitter->user_name);
    ad_set_real(ad, ATTR(RealPriority), usage->real_priority);
    ad_set_int(ad, ATTR(ResourcesUsed), usage->jobs);
    ad_set_real(ad, ATTR(WeightedResourcesUsed), usage->weight);
    ad_set_real(ad, ATTR(AccumulatedUsage), usage->job_seconds);
    ad_set_real(ad, ATTR(WeightedAccumulatedUsage), usage->weight_seconds);
    ad_set_int(ad, ATTR(BeginUsageTime), (int64_t)usage->first_used);
    ad_set_int(ad, ATTR(LastUsageTime), (int64_t)usage->last_used);
    ad_set_int(ad, ATTR(LastStartTime), (int64_t)submitter->last_start_time);
    return ad;
}

/* HTCondor's floors are integers, and scripts expect to see them so. */
static void describe_floor(Ad *ad, double floor)
{
    if (floor == trunc(floor) && floor <= INT32_MAX)
        ad_set_int(ad, ATTR(Floor), (int64_t)floor);
    else
        ad_set_real(ad, ATTR(Floor), floor);
}

static Ad *describe(const Ledger *ledger, const Submitter *submitter)
{
    Usage usage = submitter->usage;

    usage_advance(&usage, ledger->now, ledger->policy->half_life);

    Ad *ad = new_submitter_ad(submitter, &usage);
    ad_set_string(ad, ATTR(MyType), "Accounting");
    ad_set_bool(ad, ATTR(IsAccountingGroup), false);
    ad_set_int(ad, ATTR(LastUpdate), (int64_t)usage.time);
    ad_set_real(ad, ATTR(Priority), usage.real_priority * submitter->factor);
    ad_set_real(ad, ATTR(PriorityFactor), submitter->factor);
    ad_set_real(ad, ATTR(ResourcesInUse), usage.weight);
    ad_set_int(ad, ATTR(RunningJobs), usage.jobs);
    ad_set_int(ad, ATTR(IdleJobs), submitter->idle_jobs);
    if (submitter->floor > 0)
        describe_floor(ad, submitter->floor);
    return ad;
}

static int compare_descriptions(const void *a, const void *b)
{
    const Ad *ad = *(Ad *const *)a, *other = *(Ad *const *)b;
    double priority = ad_get_real(ad, ATTR(Priority), 0), other_priority = ad_get_real(other, ATTR(Priority), 0);

    if (priority != other_priority)
        return priority < other_priority ? -1 : 1;
    return strcmp(ad_get_string(ad, ATTR(Name), ""), ad_get_string(other, ATTR(Name), ""));
}

GPtrArray *ledger_describe(const Ledger *ledger)
{
    GPtrArray *ads = new_ad_array();

    for (guint i = 0; i < ledger->submitters->len; i++)
        g_ptr_array_add(ads, describe(ledger, ledger->submitters->pdata[i]));
    g_ptr_array_sort(ads, compare_descriptions);
    return ads;
}

static Ad *make_record(const Submitter *submitter)
{
    Ad *record = new_submitter_ad(submitter, &submitter->usage);

    ad_set_real(record, ATTR(LastUpdate), submitter->usage.time);
    ad_set_int(record, name_intern("LastStartSerial"), submitter->last_start_serial);
    if (submitter->factor_was_set)
        ad_set_real(record, ATTR(PriorityFactor), submitter->factor);
    if (submitter->floor > 0)
        ad_set_real(record, ATTR(Floor), submitter->floor);
    return record;
}

GPtrArray *ledger_take_changed(Ledger *ledger)
{
    GPtrArray *records = new_ad_array();

    for (guint i = 0; i < ledger->changed->len; i++) {
        Submitter *submitter = ledger->changed->pdata[i];
        g_ptr_array_add(records, make_record(submitter));
        submitter->changed = false;
    }
    g_ptr_array_set_size(ledger->changed, 0);
    return records;
}

static Usage read_usage(const Ad *record, double now)
{
    return (Usage){
        .time = ad_get_real(record, ATTR(LastUpdate), now),
        .real_priority = ad_get_real(record, ATTR(RealPriority), LOWEST_REAL_PRIORITY),
        .jobs = (unsigned)ad_get_int(record, ATTR(ResourcesUsed), 0),
        .weight = ad_get_real(record, ATTR(WeightedResourcesUsed), 0),
        .job_seconds = ad_get_real(record, ATTR(AccumulatedUsage), 0),
        .weight_seconds = ad_get_real(record, ATTR(WeightedAccumulatedUsage), 0),
        .first_used = ad_get_real(record, ATTR(BeginUsageTime), 0),
        .last_used = ad_get_real(record, ATTR(LastUsageTime), 0),
    };
}

void ledger_restore(Ledger *ledger, const Ad *record)
{
    Submitter *submitter = ledger_find(ledger, ad_get_string(record, ATTR(Name), ""));
    char *user_name = g_strdup(ad_get_string(record, ATTR(UserName), submitter->user_name));

    g_free(submitter->user_name);
    submitter->user_name = user_name;
    submitter->factor_was_set = ad_lookup(record, ATTR(PriorityFactor)) != NULL;
    submitter->factor = ad_get_real(record, ATTR(PriorityFactor), submitter->factor);
    submitter->floor = ad_get_real(record, ATTR(Floor), 0);
    submitter->last_start_time = ad_get_real(record, ATTR(LastStartTime), 0);
    submitter->last_start_serial = ad_get_int(record, name_intern("LastStartSerial"), 0);
    ledger->starts = MAX(ledger->starts, submitter->last_start_serial);
    submitter->usage = read_usage(record, ledger->now);

    /* Jobs keep running while the server is away. Charge for them up to now; from now on, for those added again. */
    if (submitter->usage.jobs > 0) {
        ledger_touch(ledger, submitter);
        submitter->usage.jobs = 0;
        submitter->usage.weight = 0;
    }
}
