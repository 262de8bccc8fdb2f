#include "simulate/export.h"

#include <math.h>

static json_t *json_of_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

static json_t *json_of_seconds(double seconds)
{
    return json_real(round(seconds * 1000) / 1000);
}

static json_t *json_of_waits(const PartyFigures *party)
{
    if (party->jobs == 0)
        return json_null();
    return json_pack("{so so so}", "median", json_of_seconds(party->median_wait), "p95",
                     json_of_seconds(party->high_wait), "max", json_of_seconds(party->longest_wait));
}

static json_t *json_of_parties(const GArray *parties)
{
    g_autoptr(GPtrArray) sorted = figures_by_share(parties);
    json_t *list = json_array();

    for (guint i = 0; i < sorted->len; i++) {
        const PartyFigures *party = sorted->pdata[i];
        json_array_append_new(list,
                              json_pack("{so sI so sf so}", "name", json_of_text(party->name), "jobs",
                                        (json_int_t)party->jobs, "core_seconds", json_of_seconds(party->core_seconds),
                                        "share", party->share, "wait", json_of_waits(party)));
    }
    return list;
}

static json_t *json_of_casualties(const Schedule *schedule)
{
    json_t *list = json_array();

    for (guint i = 0; i < schedule->casualties->len; i++) {
        const Casualties *casualties = &g_array_index(schedule->casualties, Casualties, i);
        g_autoptr(GString) id = g_string_new(NULL);
        workload_append_id(id, workload_job(schedule->workload, casualties->example));
        json_array_append_new(list, json_pack("{ss sI ss so}", "reason", casualties->reason, "jobs",
                                              (json_int_t)casualties->count, "example", id->str, "message",
                                              json_of_text(casualties->message)));
    }
    return list;
}

static json_t *json_of_warnings(const GPtrArray *warnings)
{
    json_t *list = json_array();

    for (guint i = 0; i < warnings->len; i++)
        json_array_append_new(list, json_of_text(warnings->pdata[i]));
    return list;
}

static json_t *json_of_policy(const Figures *figures)
{
    const Scenario *scenario = figures->schedule->scenario;
    json_t *policy = json_object();

    json_object_set_new(policy, "config", json_of_text(scenario->name));
    json_object_set_new(policy, "jobs", json_integer(figures->all.jobs));
    json_object_set_new(policy, "too_wide", json_integer(figures->too_wide));
    json_object_set_new(policy, "refused", json_integer(figures->refused));
    json_object_set_new(policy, "unfinished", json_integer(figures->unfinished));
    json_object_set_new(policy, "cut_short", json_integer(figures->cut_short));
    json_object_set_new(policy, "evictions", json_integer(figures->evictions));
    json_object_set_new(policy, "begin", json_of_seconds(figures->begin));
    json_object_set_new(policy, "end", json_of_seconds(figures->end));
    json_object_set_new(policy, "core_seconds", json_of_seconds(figures->all.core_seconds));
    json_object_set_new(policy, "lost_core_seconds", json_of_seconds(figures->lost_core_seconds));
    json_object_set_new(policy, "utilisation", json_real(figures->utilisation));
    json_object_set_new(policy, "wait", json_of_waits(&figures->all));
    json_object_set_new(policy, "users", json_of_parties(figures->users));
    json_object_set_new(policy, "groups", figures->groups->len > 1 ? json_of_parties(figures->groups) : json_array());
    json_object_set_new(policy, "not_run", json_of_casualties(figures->schedule));
    json_object_set_new(policy, "warnings", json_of_warnings(scenario->warnings));
    return policy;
}

json_t *export_json(const GPtrArray *all)
{
    const Schedule *first = ((const Figures *)all->pdata[0])->schedule;
    const Workload *workload = first->workload;
    json_t *policies = json_array();

    for (guint i = 0; i < all->len; i++)
        json_array_append_new(policies, json_of_policy(all->pdata[i]));
    return json_pack("{so sI sI sI sI so}", "trace", json_of_text(workload->name), "jobs",
                     (json_int_t)workload->jobs->len + workload->skipped, "skipped", (json_int_t)workload->skipped,
                     "machines", (json_int_t)first->scenario->machines->len, "cores",
                     (json_int_t)first->scenario->cores, "policies", policies);
}
