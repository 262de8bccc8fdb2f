/* What a job's own expressions and the pool's SYSTEM_ ones demand of it. Each test fills in the order and returns true
 * if there is something to do. An expression that is undefined or in error demands nothing. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"
#include "job/order.h"

typedef struct JobRules JobRules;

/* Keeps nothing borrowed from the configuration. */
JobRules *job_rules_new(const Config *config);
void job_rules_free(JobRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobRules, job_rules_free)

/* The periodic_ expressions that apply in the job's state. They see the time that a run has taken so far. */
bool job_rules_periodic(const JobRules *rules, const Ad *job, int64_t now, Order *order);

/* For a job whose ad says how it exited: hold it, remove it, or vacate it so that it runs again. */
bool job_rules_on_exit(const JobRules *rules, const Ad *job, Order *order);

/* When the job's run outlasts allowed_job_duration or allowed_execute_duration; INT64_MAX if it has no limit. */
int64_t job_deadline(const Ad *job);
bool job_is_overdue(const Ad *job, int64_t now, Order *order);

/* For a job that has not started within its deferral_window. */
bool job_missed_deferral(const Ad *job, int64_t now, Order *order);
