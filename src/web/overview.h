/* The pool at one moment, which all requests share for a while. */
#pragma once
#include "sched/census.h"
#include "sched/shares.h"
#include "web/queue_index.h"
#include "web/source.h"

typedef enum { SUPPLY_CORES, SUPPLY_MEMORY, SUPPLY_GPUS, SUPPLY_COUNT } SupplyKind;
typedef enum { DUTY_BUSY, DUTY_IDLE, DUTY_DRAINING, DUTY_COUNT } MachineDuty;

extern const char *const duty_words[DUTY_COUNT];

typedef struct {
    int64_t total, used;
} Supply;

typedef struct {
    double expiry; /* by clock_boot */
    Shares shares; /* its submitters with the most cores first, then with the most waiting jobs */
    int64_t waiting[WAIT_REASON_COUNT];
    GPtrArray *machines, *glideins; /* as the source gives them */
    Supply supplies[SUPPLY_COUNT];
    int64_t duties[DUTY_COUNT];
} Overview;

/* Makes it anew if it is zeroed or has expired. */
void overview_refresh(Overview *overview, const WebSource *source, const QueueIndex *index);
void overview_clear(Overview *overview);

/* Of one of its machines. */
Supply overview_supply(const Ad *machine, SupplyKind kind);
MachineDuty overview_duty(const Ad *machine);

/* Of one of its submitters, or of a name that has no jobs. */
const JobSubset *overview_jobs(const QueueIndex *index, const char *user);
