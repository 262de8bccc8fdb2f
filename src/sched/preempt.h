/* Preemption: which waiting job evicts others next, and the room that is promised to it until they have left. */
#pragma once
#include "sched/choose.h"

typedef struct Preemptor Preemptor;

/* Borrows the board. No promise may be left at the end. */
Preemptor *preemptor_new(Board *board);
void preemptor_free(Preemptor *preemptor);

/* As sched_next_eviction. */
bool preemptor_next_eviction(Preemptor *preemptor, SchedEviction *eviction);

/* When it will next look for victims. */
double preemptor_due_time(const Preemptor *preemptor);

/* As sched_step_time. */
void preemptor_step_time(Preemptor *preemptor, double seconds);

/* Gives a newcomer whose room is ready. Takes back the promises that can no longer be kept. */
bool preemptor_next_start(Preemptor *preemptor, Choice *choice);

/* For a job that has started or left, and for a machine that is about to. */
void preemptor_forget_job(Preemptor *preemptor, const SchedJob *job);
void preemptor_forget_machine(Preemptor *preemptor, const SchedMachine *machine);

/* NULL if no room is promised to it. */
const SchedMachine *preemptor_machine_of(const Preemptor *preemptor, const SchedJob *job);

/* A job to which room on the machine is promised. There must be one. */
const SchedJob *preemptor_newcomer_on(const Preemptor *preemptor, const SchedMachine *machine);
