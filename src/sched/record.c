#include "sched/record.h"
#include "classad/eval.h"
#include "job/attr.h"

GPtrArray *ad_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
}

void usage_publish(const Usage *usage, Ad *ad)
{
    ad_set_real(ad, ATTR(RealPriority), usage->real_priority);
    ad_set_int(ad, ATTR(ResourcesUsed), usage->jobs);
    ad_set_real(ad, ATTR(WeightedResourcesUsed), usage->weight);
    ad_set_real(ad, ATTR(AccumulatedUsage), usage->job_seconds);
    ad_set_real(ad, ATTR(WeightedAccumulatedUsage), usage->weight_seconds);
    ad_set_int(ad, ATTR(BeginUsageTime), (int64_t)usage->first_used);
    ad_set_int(ad, ATTR(LastUsageTime), (int64_t)usage->last_used);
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

static void write_settings(const Submitter *submitter, Ad *record)
{
    if (submitter->declared_user)
        ad_set_string(record, ATTR(UserName), submitter->declared_user);
    if (submitter->factor_was_set)
        ad_set_real(record, ATTR(PriorityFactor), submitter->factor);
    if (submitter->floor > 0)
        ad_set_real(record, ATTR(Floor), submitter->floor);
    if (submitter->ceiling >= 0)
        ad_set_real(record, ATTR(Ceiling), submitter->ceiling);
    if (!submitter->listed)
        ad_set_bool(record, name_intern("Deleted"), true);
}

static void read_settings(Submitter *submitter, const Ad *record)
{
    g_free(submitter->declared_user);
    submitter->declared_user = ad_eval_string(record, ATTR(UserName));
    submitter->factor_was_set = ad_lookup(record, ATTR(PriorityFactor)) != NULL;
    submitter->factor = ad_get_real(record, ATTR(PriorityFactor), submitter->factor);
    submitter->floor = ad_get_real(record, ATTR(Floor), 0);
    submitter->ceiling = ad_get_real(record, ATTR(Ceiling), -1);
    submitter->listed = !ad_get_bool(record, name_intern("Deleted"), false);
}

static void write_counts(const Submitter *submitter, Ad *record)
{
    g_autofree char *starts = tally_format(&submitter->started);
    g_autofree char *express_starts = tally_format(&submitter->started_express);

    ad_set_int(record, ATTR(LastStartTime), (int64_t)submitter->last_start_time);
    ad_set_int(record, name_intern("LastStartSerial"), submitter->last_start_serial);
    ad_set_int(record, name_intern("SubmittedJobs"), submitter->submitted.total);
    ad_set_int(record, name_intern("EndedJobs"), submitter->ended_jobs);
    ad_set_real(record, name_intern("EndedRunTime"), submitter->run_time);
    ad_set_string(record, name_intern("Starts"), starts);
    ad_set_string(record, name_intern("ExpressStarts"), express_starts);
    ad_set_real(record, name_intern("SpentTokens"), submitter->spent_tokens);
    ad_set_real(record, name_intern("SpentTime"), submitter->spent_time);
}

static void read_counts(Submitter *submitter, const Ad *record)
{
    submitter->last_start_time = ad_get_real(record, ATTR(LastStartTime), 0);
    submitter->last_start_serial = ad_get_int(record, name_intern("LastStartSerial"), 0);
    submitter->submitted.total = ad_get_int(record, name_intern("SubmittedJobs"), 0);
    submitter->ended_jobs = ad_get_int(record, name_intern("EndedJobs"), 0);
    submitter->run_time = ad_get_real(record, name_intern("EndedRunTime"), 0);
    tally_parse(&submitter->started, ad_get_string(record, name_intern("Starts"), ""));
    tally_parse(&submitter->started_express, ad_get_string(record, name_intern("ExpressStarts"), ""));
    submitter->spent_tokens = ad_get_real(record, name_intern("SpentTokens"), 0);
    submitter->spent_time = ad_get_real(record, name_intern("SpentTime"), 0);
}

static Ad *make_record(const Submitter *submitter)
{
    Ad *record = ad_new(NULL);

    ad_set_string(record, ATTR(Name), submitter->name);
    ad_set_real(record, ATTR(LastUpdate), submitter->usage.time);
    usage_publish(&submitter->usage, record);
    write_settings(submitter, record);
    write_counts(submitter, record);
    return record;
}

GPtrArray *ledger_take_changed(Ledger *ledger)
{
    GPtrArray *records = ad_array_new();

    for (guint i = 0; i < ledger->changed->len; i++) {
        Submitter *submitter = ledger->changed->pdata[i];
        g_ptr_array_add(records, make_record(submitter));
        submitter->changed = false;
    }
    g_ptr_array_set_size(ledger->changed, 0);
    return records;
}

void ledger_restore(Ledger *ledger, const Ad *record)
{
    Submitter *submitter = ledger_find(ledger, ad_get_string(record, ATTR(Name), ""));

    read_settings(submitter, record);
    read_counts(submitter, record);
    submitter->usage = read_usage(record, ledger->now);
    submitter->group->last_start_serial = MAX(submitter->group->last_start_serial, submitter->last_start_serial);
    ledger->starts = MAX(ledger->starts, submitter->last_start_serial);

    /* Jobs keep running while the server is away. Charge for them up to now; from now on, for those added again. */
    if (submitter->usage.jobs > 0) {
        ledger_touch(ledger, submitter);
        submitter->usage.jobs = 0;
        submitter->usage.weight = 0;
    }
}
