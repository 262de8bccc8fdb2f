/* Private to the fleet: one machine, from its worker's JOIN to its silence. */
#pragma once
#include "server/incumbent.h"
#include "server/lease_renewer.h"
#include "server/runs.h"

/* What every machine borrows. */
typedef struct {
    Journal *journal;
    Queue *queue;
    RunTable *runs;
    Sched *sched;
    LeaseRenewer *renewer;
} MachineContext;

/* A machine is known while its worker is connected, it has runs, or it is closed. */
typedef struct {
    Host host; /* first, so that a Host is its Machine */
    const MachineContext *context;
    char *name;
    bool is_local;
    Incumbent incumbent;
    bool is_leaving;
    MachineMode mode;
    bool resumes;            /* it opens again once it is empty */
    SchedMachine *scheduled; /* NULL while it takes no jobs of the pool */
    bool counts_as_closed;   /* to the scheduler */
    double last_heard;       /* by clock_boot; never before the sending of a beat that was echoed */
    GQueue questions;        /* the TAILs that await its answer */
    LeaseHolder holder;
    uint64_t written; /* to its worker, as of the last patrol */
    int deaf_patrols; /* in a row, at which its worker had taken none of what waits for it */
} Machine;

Machine *machine_new(const MachineContext *context, const char *name, bool is_local);
void machine_free(Machine *machine);

void machine_join(Machine *machine, Peer *peer, const Message *join);

/* Stores the mode too. */
void machine_set_mode(Machine *machine, MachineMode mode, bool resumes);

void machine_write_off(Machine *machine, const char *cause);

/* To be called each second: enforces the leases and the mode. Returns whether the machine is still worth knowing.
 * The seconds by which the call is late are not held against the worker, since it was the server that did not listen.
 */
bool machine_patrol(Machine *machine, double lateness);

void machine_ask(Machine *machine, Message *question, Message *reply, Effect answered);

/* Adds a new ad for its partitionable slot and, if asked, for each dynamic one. */
void machine_list_slots(const Machine *machine, bool with_dynamic, GPtrArray *ads);
