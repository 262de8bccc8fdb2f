#include "sched/jobcount.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <math.h>

static const double top_priority = 10000;

/* Fifteen steps of 0.2 must make 3, though the product is a little more. */
static const double tolerance = 1e-6;

/* Far beyond any real count, and exact as a real. */
static const double largest = 1e15;

/* A job's serial less its ProcId. */
static Name base_name(void)
{
    static Name name;

    if (!name.key)
        name = name_intern("KunturSerialBase");
    return name;
}

void job_stamp_serial(Ad *job, int64_t serial)
{
    int64_t proc = ad_get_int(job, ATTR(ProcId), 0);

    ad_remove(job, base_name());
    if (proc == 0 && ad_parent(job))
        ad_set_int(ad_parent(job), base_name(), serial);
    else if (ad_get_int(job, base_name(), INT64_MIN) != serial - proc)
        ad_set_int(job, base_name(), serial - proc);
}

int64_t job_serial(const Ad *job)
{
    double serial = ad_get_real(job, base_name(), NAN) + ad_get_real(job, ATTR(ProcId), 0);

    return serial > 0 ? (int64_t)fmin(serial, largest) : 0;
}

static int64_t first_recent(const Ledger *ledger, Submitter *submitter)
{
    int64_t recent = tally_recent(&submitter->submitted, ledger->now, ledger->policy->job_count_window);

    return submitter->submitted.total - recent;
}

int64_t job_count_before(const Ledger *ledger, Submitter *submitter, int64_t serial)
{
    int64_t before = MIN(serial, submitter->submitted.total) - first_recent(ledger, submitter);

    return MAX(before, 0);
}

int64_t job_count_priority(const Ledger *ledger, Submitter *submitter, int64_t serial)
{
    double loss = ledger->policy->job_count_step * (double)job_count_before(ledger, submitter, serial);

    return (int64_t)floor(top_priority - fmin(loss, largest) + tolerance);
}

/* How many recent jobs may come before one that passes the throttle; negative if none can pass. */
static double allowance(const Policy *policy)
{
    return floor((top_priority - ceil(policy->job_count_throttle) + tolerance) / policy->job_count_step);
}

int64_t job_count_last_unthrottled(const Ledger *ledger, Submitter *submitter)
{
    if (ledger->policy->job_count_throttle == -INFINITY)
        return INT64_MAX;

    double allowed = allowance(ledger->policy);
    if (allowed < 0)
        return -1;
    if (allowed >= (double)submitter->submitted.total)
        return INT64_MAX;

    int64_t last = first_recent(ledger, submitter) + (int64_t)allowed;
    return last < submitter->submitted.total ? last : INT64_MAX;
}

double job_count_release_time(const Ledger *ledger, Submitter *submitter, int64_t serial)
{
    double allowed = allowance(ledger->policy);

    if (allowed < 0)
        return INFINITY;
    return tally_time_of(&submitter->submitted, serial - (int64_t)allowed - 1) + ledger->policy->job_count_window;
}

double job_count_next_change(const Ledger *ledger, Submitter *submitter)
{
    int64_t first = first_recent(ledger, submitter);

    if (first == submitter->submitted.total)
        return INFINITY;
    return tally_time_of(&submitter->submitted, first) + ledger->policy->job_count_window;
}
