/* What a submitter has used, and the real priority that follows from it. Between two changes in what the submitter
 * runs these have a closed form, so nothing is updated on a timer and nothing depends on how often anyone looks. */
#pragma once
#include <glib.h>

#define LOWEST_REAL_PRIORITY 0.5

typedef struct {
    double time; /* as of which the rest holds */
    double real_priority;
    unsigned jobs;
    double weight;
    double job_seconds, weight_seconds;
    double first_used, last_used; /* 0 if never */
} Usage;

double usage_priority_at(const Usage *usage, double now, double half_life);

/* Does nothing if `now` is before the usage's time. */
void usage_advance(Usage *usage, double now, double half_life);

/* These take effect at the usage's time. */
void usage_add_job(Usage *usage, double weight);
void usage_remove_job(Usage *usage, double weight);
void usage_charge(Usage *usage, double weight_seconds, double half_life);

/* Takes back what a job was charged for the last so many seconds. */
void usage_refund(Usage *usage, double weight, double seconds, double half_life);

/* Starts the accumulated usage afresh. As in HTCondor, the priority stays. */
void usage_reset(Usage *usage);
