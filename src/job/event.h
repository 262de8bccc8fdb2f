/* The steps of a job's life that its event log records, under HTCondor's numbers. */
#pragma once

typedef enum {
    EVENT_SUBMIT = 0,
    EVENT_EXECUTE = 1,
    EVENT_EVICTED = 4,
    EVENT_TERMINATED = 5,
    EVENT_IMAGE_SIZE = 6,
    EVENT_EDITED = 8, /* HTCondor's generic event; only in a DAG's nodes log */
    EVENT_ABORTED = 9,
    EVENT_SUSPENDED = 10,
    EVENT_UNSUSPENDED = 11,
    EVENT_HELD = 12,
    EVENT_RELEASED = 13,
    EVENT_REMOTE_ERROR = 21,
    EVENT_DISCONNECTED = 22,
    EVENT_RECONNECTED = 23,
    EVENT_RECONNECT_FAILED = 24,
    /* Of a cluster with max_materialize or max_idle. Its ad stands for the job's. */
    EVENT_CLUSTER_SUBMIT = 35,
    EVENT_CLUSTER_REMOVE = 36,
} JobEvent;
