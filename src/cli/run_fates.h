/* How each job of `kuntur run` ended, and what the command says and returns because of that. */
#pragma once
#include "cli/run_order.h"
#include "job/phase.h"

typedef struct RunFates RunFates;

/* Borrows the order, which has been submitted. */
RunFates *run_fates_new(const RunOrder *order);
void run_fates_free(RunFates *fates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunFates, run_fates_free)

/* Takes a hold or a final phase, with the row of client/roster.h. The removal of a held job changes nothing. */
void run_fates_note(RunFates *fates, int proc, JobPhase phase, const Ad *row);

/* The jobs that have neither ended nor been held. */
int run_fates_count_open(const RunFates *fates);

/* What to tell the user, in whole lines, for the caller to free. It lists at most `limit` jobs. A lone job that has
 * exited has spoken for itself. */
char *run_fates_report(const RunFates *fates, int limit);

int run_fates_exit_status(const RunFates *fates);
