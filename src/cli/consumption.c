#include "cli/consumption.h"
#include "classad/eval.h"
#include "classad/inspect.h"
#include "cli/spread.h"
#include "client/client.h"
#include "job/attr.h"

#include <math.h>

static const char no_group[] = "<none>";

typedef struct {
    int64_t jobs;
    double core_seconds; /* within the period */
    Spread waits;

    /* Of the jobs that are not running, over all their runs. Memory is in MiB. */
    double cpu_seconds, held_core_seconds;
    double used_memory_seconds, asked_memory_seconds;
    Spread asked_memory, used_memory;
} Sums;

struct Consumption {
    bool by_group;
    double since, now;
    GHashTable *names; /* a submitter's, without the domain -> its user's or group's */
    GHashTable *rows;  /* the latter -> Sums */
    Sums *total;
};

static void sums_free(void *data)
{
    Sums *sums = data;

    spread_clear(&sums->waits);
    spread_clear(&sums->asked_memory);
    spread_clear(&sums->used_memory);
    g_free(sums);
}

Consumption *consumption_new(bool by_group, double since, double now)
{
    Consumption *consumption = g_new(Consumption, 1);

    *consumption = (Consumption){by_group,
                                 since,
                                 now,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sums_free),
                                 g_new0(Sums, 1)};
    return consumption;
}

void consumption_free(Consumption *consumption)
{
    g_hash_table_unref(consumption->names);
    g_hash_table_unref(consumption->rows);
    sums_free(consumption->total);
    g_free(consumption);
}

/* MemoryUsage is an expression, and asking for one would bring each job's whole ad. */
GArray *consumption_attributes(void)
{
    const Name names[] = {ATTR(ClusterId),
                          ATTR(ProcId),
                          ATTR(Owner),
                          ATTR(AccountingGroup),
                          ATTR(AcctGroup),
                          ATTR(AcctGroupUser),
                          ATTR(QDate),
                          ATTR(JobStartDate),
                          ATTR(JobCurrentStartDate),
                          ATTR(KunturRunId),
                          ATTR(CpusProvisioned),
                          ATTR(CumulativeSlotTime),
                          ATTR(RemoteWallClockTime),
                          ATTR(LastRemoteWallClockTime),
                          ATTR(CumulativeRemoteUserCpu),
                          ATTR(CumulativeRemoteSysCpu),
                          ATTR(RequestMemory),
                          ATTR(MemoryProvisioned),
                          ATTR(ResidentSetSize)};

    return references_to(names, G_N_ELEMENTS(names));
}

void consumption_add_submitter(const Ad *submitter, void *data)
{
    Consumption *consumption = data;
    const char *name = ad_get_string(submitter, ATTR(Name), ""), *domain = strrchr(name, '@');
    const char *row = ad_get_string(submitter, consumption->by_group ? ATTR(GroupName) : ATTR(UserName), no_group);

    if (domain && !g_str_equal(row, no_group))
        g_hash_table_insert(consumption->names, g_strndup(name, domain - name), g_strdup(row));
}

/* The job's own words stand in for a submitter who was deleted, and for a group that GROUP_NAMES lacks. */
static const char *row_name(const Consumption *consumption, const Ad *job)
{
    g_autofree char *charged = ad_eval_string(job, ATTR(AccountingGroup));
    const char *owner = ad_get_string(job, ATTR(Owner), "");
    const char *known = g_hash_table_lookup(consumption->names, charged && *charged ? charged : owner);

    if (known)
        return known;
    return consumption->by_group ? ad_get_string(job, ATTR(AcctGroup), no_group)
                                 : ad_get_string(job, ATTR(AcctGroupUser), owner);
}

/* 0 for whatever is no sane amount. */
static double amount(const Ad *job, Name name)
{
    double value = ad_get_real(job, name, 0);

    return value > 0 && value < 1e18 ? value : 0;
}

static bool is_running(const Ad *job)
{
    return ad_get_int(job, ATTR(KunturRunId), 0) != 0;
}

/* When its latest run ended, or now. */
static double last_run_end(const Consumption *consumption, const Ad *job)
{
    return is_running(job) ? consumption->now
                           : amount(job, ATTR(JobCurrentStartDate)) + amount(job, ATTR(LastRemoteWallClockTime));
}

/* An ad does not say when its earlier runs were, so they are taken to have come just before the latest. */
static double core_seconds_within(const Consumption *consumption, const Ad *job)
{
    double cores = fmax(amount(job, ATTR(CpusProvisioned)), 1), end = last_run_end(consumption, job);
    double present_run = is_running(job) ? fmax(end - amount(job, ATTR(JobCurrentStartDate)), 0) : 0;
    double all = amount(job, ATTR(CumulativeSlotTime)) + cores * present_run;

    return amount(job, ATTR(JobStartDate)) >= consumption->since ? all : fmin(all, cores * (end - consumption->since));
}

/* An expression may read MemoryUsage, and so no longer give what was asked for at the start. */
static double asked_memory(const Ad *job)
{
    const Expr *request = ad_lookup(job, ATTR(RequestMemory));

    return amount(job,
                  request && expr_as_literal(request, &(Value){0}) ? ATTR(RequestMemory) : ATTR(MemoryProvisioned));
}

static void add_peaks(Sums *sums, const Ad *job)
{
    double asked = asked_memory(job), used = ceil(amount(job, ATTR(ResidentSetSize)) / 1024);
    double seconds = fmax(amount(job, ATTR(RemoteWallClockTime)), 1);

    sums->cpu_seconds += amount(job, ATTR(CumulativeRemoteUserCpu)) + amount(job, ATTR(CumulativeRemoteSysCpu));
    sums->held_core_seconds += amount(job, ATTR(CumulativeSlotTime));
    if (asked == 0 || used == 0)
        return;
    spread_add(&sums->asked_memory, asked);
    spread_add(&sums->used_memory, used);
    sums->asked_memory_seconds += asked * seconds;
    sums->used_memory_seconds += used * seconds;
}

static void add_to(Sums *sums, const Consumption *consumption, const Ad *job)
{
    sums->jobs++;
    sums->core_seconds += core_seconds_within(consumption, job);
    spread_add(&sums->waits, fmax(amount(job, ATTR(JobStartDate)) - amount(job, ATTR(QDate)), 0));
    if (!is_running(job))
        add_peaks(sums, job);
}

void consumption_add_job(const Ad *job, void *data)
{
    Consumption *consumption = data;

    if (amount(job, ATTR(JobStartDate)) == 0 || last_run_end(consumption, job) < consumption->since)
        return;

    const char *name = row_name(consumption, job);
    Sums *sums = g_hash_table_lookup(consumption->rows, name);
    if (!sums) {
        sums = g_new0(Sums, 1);
        g_hash_table_insert(consumption->rows, g_strdup(name), sums);
    }
    add_to(sums, consumption, job);
    add_to(consumption->total, consumption, job);
}

static void set_whole(Ad *row, const char *name, double value)
{
    if (isfinite(value))
        ad_set_int(row, name_intern(name), llround(fmin(value, 1e18)));
}

static Ad *describe(const char *name, const Sums *sums)
{
    Ad *row = ad_new(NULL);

    ad_set_string(row, ATTR(Name), name);
    ad_set_int(row, name_intern("Jobs"), sums->jobs);
    ad_set_real(row, name_intern("CoreHours"), sums->core_seconds / 3600);
    set_whole(row, "CpuPercent", 100 * sums->cpu_seconds / sums->held_core_seconds);
    set_whole(row, "WaitMedian", spread_percentile(&sums->waits, 50));
    set_whole(row, "Wait95", spread_percentile(&sums->waits, 95));
    set_whole(row, "WaitMax", spread_percentile(&sums->waits, 100));
    set_whole(row, "MemoryAskedMedian", spread_percentile(&sums->asked_memory, 50));
    set_whole(row, "MemoryUsedMedian", spread_percentile(&sums->used_memory, 50));
    set_whole(row, "MemoryUsed95", spread_percentile(&sums->used_memory, 95));
    set_whole(row, "MemoryUsedMax", spread_percentile(&sums->used_memory, 100));
    set_whole(row, "MemoryPercent", 100 * sums->used_memory_seconds / sums->asked_memory_seconds);
    return row;
}

static int most_hours_first(const void *a, const void *b, void *rows)
{
    double one = ((const Sums *)g_hash_table_lookup(rows, a))->core_seconds;
    double other = ((const Sums *)g_hash_table_lookup(rows, b))->core_seconds;

    return one != other ? (one < other) - (one > other) : strcmp(a, b);
}

GPtrArray *consumption_rows(const Consumption *consumption)
{
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(consumption->rows), most_hours_first, consumption->rows);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);

    for (const GList *link = names; link; link = link->next)
        g_ptr_array_add(rows, describe(link->data, g_hash_table_lookup(consumption->rows, link->data)));
    return rows;
}

Ad *consumption_total(const Consumption *consumption)
{
    return describe("Total", consumption->total);
}
