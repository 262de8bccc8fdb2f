/* The steps of a job's life that its event log records, under HTCondor's numbers. */
#pragma once

typedef enum {
    EVENT_SUBMIT = 0,
    EVENT_EXECUTE = 1,
    EVENT_EVICTED = 4,
    EVENT_TERMINATED = 5,
    EVENT_ABORTED = 9,
    EVENT_HELD = 12,
    EVENT_RELEASED = 13,
} JobEvent;
