/* Glide-ins: workers that run as Slurm jobs, asked for when jobs wait. This joins the planner to the scheduler, the
 * store and Slurm's commands. With no glide-in and no allocation, it does nothing at all. */
#pragma once
#include "glidein/planner.h"
#include "store/store.h"

#include <event2/event.h>

typedef struct Glideins Glideins;

typedef struct {
    /* The open batch. */
    Batch *(*batch)(void *owner);
    /* Calls glideins_on_commit once that batch is on disk. */
    void (*await_commit)(void *owner);
    /* As tokens_issue; NULL with no error if workers must use the Unix socket. */
    char *(*issue_token)(void *owner, const char *name, char **id, GError **error);
    /* The allocation is over. Its processes are surely dead unless its node was cut off. `token` may be NULL. */
    void (*dismiss)(void *owner, const char *name, const char *token, bool is_dead);
    /* Unless the worker is absent, sets its ad, borrowed. */
    WorkerPresence (*find_worker)(void *owner, const char *name, const Ad **ad);
    /* FILESYSTEM_DOMAIN, borrowed. */
    const char *(*domain)(void *owner);
    /* scancel has been tried on all that was to be cancelled. It may be said at any time that this is true. */
    void (*cancelled)(void *owner);
} GlideinHost;

/* Borrows its arguments. */
Glideins *glideins_new(struct event_base *loop, Sched *sched, const GlideinHost *host, void *owner);

/* The allocations stay in Slurm, for the next server. */
void glideins_free(Glideins *glideins);

bool glideins_load(Glideins *glideins, Store *store, GError **error);

/* The definition is as kind.h has it. */
bool glideins_add(Glideins *glideins, const Ad *definition, GStrvBuilder *warnings, GError **error);

/* Its allocations are cancelled, beginning on the loop's next turn. */
bool glideins_remove(Glideins *glideins, const char *name, GError **error);

/* A new ad for each kind, as report.h has it, with the Weight that the scheduler gives each of its machines. */
GPtrArray *glideins_describe(Glideins *glideins);

/* Looks for the workers now, as is otherwise done each second. Call it when one has joined. */
void glideins_refresh(Glideins *glideins);

void glideins_on_commit(Glideins *glideins);
void glideins_on_reconfig(Glideins *glideins);
