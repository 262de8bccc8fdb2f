/* The few states in which the dashboard shows a job, and how a job has ended. */
#pragma once
#include "job/phase.h"

typedef enum { SHOWN_WAITING, SHOWN_RUNNING, SHOWN_HELD, SHOWN_SUSPENDED, SHOWN_DONE, SHOWN_COUNT } ShownState;

extern const char *const state_words[SHOWN_COUNT];

/* NULL for a phase that is no outcome. */
extern const char *const outcome_words[PHASES];

ShownState shown_state_of(const Ad *job);

/* Whether it is the job that runs a DAG. */
bool job_runs_dag(const Ad *job);

/* The cluster of the DAG of which it is a node, else 0. */
int32_t job_parent_dag(const Ad *job);
