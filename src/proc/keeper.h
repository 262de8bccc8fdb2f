/* The keeper: one process for each worker, which has custody of all its jobs (proc/custody.h).
 *
 * It is the jobs' parent, so none is ever unknown to it, and it needs nothing from the worker to kill them when their
 * lease runs out or the worker dies. The worker is a subreaper in turn, and kills them if the keeper dies.
 * These functions are the worker's side. The worker ignores SIGPIPE. */
#pragma once
#include "proc/custody.h"

typedef struct Keeper Keeper;

typedef struct {
    RunHandlers runs;
    /* The keeper has died, and will report no more. Its jobs are dead too, unless some would not die. */
    void (*lost)(void *owner, bool jobs_are_dead);
} KeeperHandlers;

/* The keeper holds the descriptor `lock` open until all its jobs are dead. It is forked, so any other thread of the
 * caller must be idle or deep in a system call, where it holds no library's lock. */
Keeper *keeper_new(struct event_base *loop, int lock, const KeeperHandlers *handlers, void *owner, GError **error);

/* Has the keeper kill what still runs and exit, and waits a moment for that. `lost` may call it. */
void keeper_free(Keeper *keeper);

/* As their namesakes in proc/custody.h, but the program is only borrowed. */
void keeper_start(Keeper *keeper, int64_t run, const Program *program, double lease);
void keeper_renew(Keeper *keeper, double beat);
void keeper_stop(Keeper *keeper, int64_t run, int signal_number, double grace);
void keeper_freeze(Keeper *keeper, int64_t run, bool frozen);
void keeper_measure_every(Keeper *keeper, double seconds);

/* Continues a keeper that somebody has stopped: it could enforce no lease. */
void keeper_rouse(Keeper *keeper);
