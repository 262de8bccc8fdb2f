/* How each job of `kuntur run` ended, and what the command says and returns because of that. */
#pragma once
#include "cli/run_order.h"
#include "job/phase.h"

typedef struct RunOutcomes RunOutcomes;

/* Borrows the order, which has been submitted. */
RunOutcomes *run_outcomes_new(const RunOrder *order);
void run_outcomes_free(RunOutcomes *outcomes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunOutcomes, run_outcomes_free)

/* Takes a hold or a final phase, with the row of client/roster.h. The removal of a held job changes nothing. */
void run_outcomes_note(RunOutcomes *outcomes, int proc, JobPhase phase, const Ad *row);

/* The jobs that have neither ended nor been held. */
int run_outcomes_count_open(const RunOutcomes *outcomes);

/* What to tell the user, in whole lines, for the caller to free. It lists at most `limit` jobs. A lone job that has
 * exited has spoken for itself. */
char *run_outcomes_report(const RunOutcomes *outcomes, int limit);

int run_outcomes_exit_status(const RunOutcomes *outcomes);
