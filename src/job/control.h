/* What an administrator can ask for a submitter or a machine. The wire and the store carry these numbers. */
#pragma once

typedef enum {
    CHANGE_FACTOR = 1,
    CHANGE_FLOOR = 2,
    CHANGE_CEILING = 3,  /* a negative one lifts it */
    CHANGE_PRIORITY = 4, /* the real priority */
    CHANGE_RESET_USAGE = 5,
    CHANGE_RESET_ALL = 6, /* everyone's usage */
    CHANGE_DELETE = 7,    /* its usage and all that was set for it */
} SubmitterChange;

typedef enum {
    MACHINE_OPEN = 0,
    /* The others take no more jobs. */
    MACHINE_PEACEFUL = 1, /* its jobs run to their end */
    MACHINE_GRACEFUL = 2, /* its jobs are evicted after their retirement time */
    MACHINE_QUICK = 3,    /* its jobs are evicted now */
    MACHINE_FAST = 4,     /* its jobs are killed now */
} MachineMode;
