/* Reservations: which jobs have been overtaken for lack of cores or memory, since when, and the machines kept for them.
 * seat.c is where a reservation holds. */
#pragma once
#include "sched/seat.h"

typedef struct Reservations Reservations;

/* Borrows the board. */
Reservations *reservations_new(Board *board);
void reservations_free(Reservations *reservations);

/* Call it before a job with this turn takes its grant on the machine. */
void reservations_note_start(Reservations *reservations, const Turn *turn, const SchedMachine *machine);

/* Reserves machines for the jobs whose time has come, and for their sake ends the reservations of blocked jobs. */
void reservations_review(Reservations *reservations);

/* When a review could next reserve one. */
double reservations_due_time(const Reservations *reservations);

/* As sched_step_time. */
void reservations_step_time(Reservations *reservations, double seconds);

/* For a job that waits no more. */
void reservations_forget_job(Reservations *reservations, const SchedJob *job);

/* Ends the machine's reservation, if it has one. The job is due another. */
void reservations_release(Reservations *reservations, SchedMachine *machine);

/* Call it after the policy has changed. That may allow fewer reservations, so all are handed out again. */
void reservations_follow_policy(Reservations *reservations);

/* NULL if none is reserved for it. */
const SchedMachine *reservations_machine_of(const Reservations *reservations, const SchedJob *job);
