/* The life of one run on its worker, as a state machine. It acts on processes, files and the server through a driver.
 *
 *     FETCHING -> STARTING -> RUNNING -> DELIVERING -> ENDED
 *                    ^          |
 *                    +------- SAVING
 *
 * A job that runs in place skips the three that transfer files. Any state can lead to ENDED. */
#pragma once
#include "wire/message.h"
#include "worker/couriers.h"
#include "worker/stay.h"

/* None of these may call back. They are as their namesakes in proc/keeper.h and worker/couriers.h. */
typedef struct {
    void (*start)(void *owner, int64_t run, const Program *program, double lease);
    void (*stop)(void *owner, int64_t run, int signal_number, double grace);
    void (*freeze)(void *owner, int64_t run, bool frozen);
    void (*send)(void *owner, int64_t run, Sandbox *sandbox, Trip trip);
    void (*dismiss)(void *owner, int64_t run, Sandbox *sandbox, const char *scratch);
    /* The message may be dropped if no server is there; a report is sent again when one is. */
    void (*tell)(void *owner, const Message *message);
} LifeDriver;

/* What all of a worker's runs share. */
typedef struct {
    const Terms *terms;
    const char *scratch_root;
    const LifeDriver *driver;
    void *owner;
    bool has_tenants; /* each job runs as its submitter */
    bool serves_root; /* and that may be root */
    bool leaving;
} Habitat;

typedef enum {
    LIFE_UNKNOWN,  /* not yet ordered, or forgotten */
    LIFE_FETCHING, /* its inputs are on their way */
    LIFE_WANTING,  /* the machine has no disk or descriptors to start it with */
    LIFE_STARTING, /* the keeper has it */
    LIFE_RUNNING,
    LIFE_SAVING,     /* its checkpoint is on its way */
    LIFE_DELIVERING, /* its outputs are */
    LIFE_ENDED,      /* nothing is left to do, and the server has yet to store that */
    LIFE_VOIDED,     /* the server has given it up, and the keeper is killing it */
    LIFE_STATE_COUNT,
} LifeState;

typedef enum {
    SERVER_STARTS,  /* order */
    SERVER_STOPS,   /* action, seconds (the most grace); a worker that leaves says so too */
    SERVER_FREEZES, /* frozen */
    SERVER_DROPS,   /* it has stored the end, or declared the run void */
    SERVER_WELCOMES,
    KEEPER_STARTED,
    KEEPER_MEASURED, /* end */
    KEEPER_FROZE,    /* frozen, count */
    KEEPER_ENDED,    /* end */
    KEEPER_LOST,     /* end; the scratch folders go with it */
    COURIER_RETURNS, /* result */
    SECOND_PASSES,   /* seconds (the time, on clock_boot) */
    LIFE_EVENT_COUNT,
} LifeEventType;

typedef struct {
    LifeEventType type;
    const Message *order;
    JobAction action;
    double seconds;
    bool frozen;
    unsigned count;
    const RunEnd *end;
    const SandboxResult *result;
} LifeEvent;

typedef struct {
    int64_t id;
    LifeState state;
    Stay *stay;       /* all that is needed between the order and the end */
    Message *started; /* the reports so far */
    Message *ended;
} Life;

void life_react(const Habitat *habitat, Life *life, const LifeEvent *event);

/* Releases all that it holds, in any state. It does not stop processes. */
void life_clear(const Habitat *habitat, Life *life);

/* As program_output_path; NULL before the program has started and after the end. */
char *life_output_path(const Life *life, int descriptor);
