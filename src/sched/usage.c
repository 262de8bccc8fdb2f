#include "sched/usage.h"

#include <math.h>

/* The priority moves one way only, toward the weight, so applying the lower bound at the end is exact. */
double usage_priority_at(const Usage *usage, double now, double half_life)
{
    if (now <= usage->time)
        return usage->real_priority;

    double kept = exp2((usage->time - now) / half_life);
    double priority = usage->real_priority * kept + usage->weight * (1 - kept);
    return MAX(priority, LOWEST_REAL_PRIORITY);
}

void usage_advance(Usage *usage, double now, double half_life)
{
    double elapsed = now - usage->time;

    if (elapsed <= 0)
        return;
    usage->real_priority = usage_priority_at(usage, now, half_life);
    usage->job_seconds += usage->jobs * elapsed;
    usage->weight_seconds += usage->weight * elapsed;
    usage->time = now;
    if (usage->jobs > 0)
        usage->last_used = now;
}

void usage_add_job(Usage *usage, double weight)
{
    if (usage->first_used == 0)
        usage->first_used = usage->time;
    usage->last_used = usage->time;
    usage->jobs++;
    usage->weight += weight;
}

void usage_remove_job(Usage *usage, double weight)
{
    /* Fractional weights leave rounding errors, which must not outlive the last job. */
    usage->jobs--;
    usage->weight = usage->jobs > 0 ? MAX(usage->weight - weight, 0) : 0;
}

void usage_charge(Usage *usage, double weight_seconds, double half_life)
{
    usage->real_priority += weight_seconds * G_LN2 / half_life;
    usage->weight_seconds += weight_seconds;
}

void usage_refund(Usage *usage, double weight, double seconds, double half_life)
{
    usage->real_priority = MAX(usage->real_priority - weight * (1 - exp2(-seconds / half_life)), LOWEST_REAL_PRIORITY);
    usage->job_seconds = MAX(usage->job_seconds - seconds, 0);
    usage->weight_seconds = MAX(usage->weight_seconds - weight * seconds, 0);
}

void usage_reset(Usage *usage)
{
    usage->job_seconds = usage->weight_seconds = 0;
    usage->first_used = usage->last_used = usage->jobs > 0 ? usage->time : 0;
}
