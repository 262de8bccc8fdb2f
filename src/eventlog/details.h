/* What the records of every syntax say of a job, worked out from its ad. Private to this folder. */
#pragma once
#include "classad/ad.h"
#include "job/event.h"

/* HTCondor cuts a note at this length too. */
enum { EVENT_TEXT_LIMIT = 8191 };

typedef struct {
    JobEvent event;
    const Ad *job;
    const char *host;
} Occasion;

/* The slot of the job's present or last run. */
const char *details_slot(const Ad *job);

/* Readers insist on a reason for these events, so there is always one. */
const char *details_hold_reason(const Ad *job);
const char *details_lost_reason(const Ad *job);
/* Of a cluster that has left the queue. */
bool details_all_materialized(const Ad *cluster);

#define DETAILS_DISCONNECT_REASON "The server has lost its connection to the worker"

typedef enum { SPAN_RUN, SPAN_TOTAL } UsageSpan;

typedef struct {
    const char *title;  /* "Run" or "Total" */
    char cpu_times[96]; /* "Usr 0 00:02:20, Sys 0 00:00:09" */
    double sent;        /* bytes, as the job sees them */
    double received;
} Spent;

Spent details_spent(const Ad *job, UsageSpan span);

/* Local usage is that of HTCondor's shadow process, which Kuntur does not have. */
#define DETAILS_LOCAL_CPU_TIMES "Usr 0 00:00:00, Sys 0 00:00:00"

enum { AMOUNT_USED, AMOUNT_REQUESTED, AMOUNT_ALLOCATED, AMOUNT_KINDS };

typedef struct {
    char *name;
    const char *unit;            /* such as " (MB)"; may be empty */
    double amount[AMOUNT_KINDS]; /* negative if unknown */
    const char *assigned;        /* the names of its units, borrowed from the ad; NULL if they have none */
} ResourceRow;

/* A new array of ResourceRow: Cpus first, then by name. Only the usage of Cpus has a fraction. */
GArray *details_resources(const Ad *job);
