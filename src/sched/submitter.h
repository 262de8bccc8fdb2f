/* The ledger of submitters: who they are, what they use, and what an administrator has set for them. */
#pragma once
#include "job/id.h"
#include "sched/policy.h"
#include "sched/usage.h"

typedef struct {
    char *name;      /* "[group.]user@domain" */
    char *user_name; /* "user" */
    double factor;
    bool factor_was_set; /* else it follows the policy */
    double floor;
    Usage usage;
    double last_start_time;
    int64_t last_start_serial; /* orders starts within one instant; 0 if there was none */
    bool changed;              /* since its record was last taken */
    double key, key_time;      /* cached */

    /* Kept by the backlog. */
    unsigned idle_jobs;
    GQueue queues;
    JobId oldest_job;
    bool knows_oldest_job;
} Submitter;

typedef struct {
    const Policy *policy;
    double now; /* never steps back */
    GPtrArray *submitters;
    GHashTable *by_name;
    GPtrArray *changed;
    int64_t starts;
} Ledger;

/* Borrows the policy. */
Ledger *ledger_new(const Policy *policy, double now);
void ledger_free(Ledger *ledger);

/* Each makes the submitter if it is new. */
Submitter *ledger_find(Ledger *ledger, const char *name);
Submitter *ledger_find_for_job(Ledger *ledger, const Ad *job);

/* Brings the usage up to now and marks the record as changed. Call it before changing what a record holds. */
void ledger_touch(Ledger *ledger, Submitter *submitter);

void ledger_note_start(Ledger *ledger, Submitter *submitter);

/* The smallest goes first. */
double ledger_key(const Ledger *ledger, Submitter *submitter);
