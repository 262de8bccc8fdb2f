/* The numbers that HTCondor gives to a job's states, to the reasons for a hold, and to what users ask of a job. */
#pragma once

typedef enum {
    JOB_IDLE = 1,
    JOB_RUNNING = 2,
    JOB_REMOVED = 3,
    JOB_COMPLETED = 4,
    JOB_HELD = 5,
} JobStatus;

/* HoldReasonCode and VacateReasonCode. Where a system call failed, the subcode is its errno. */
typedef enum {
    REASON_UNSPECIFIED = 0,
    REASON_USER_REQUEST = 1,
    REASON_CANNOT_EXECUTE = 6,
    REASON_CANNOT_OPEN_OUTPUT = 7,
    REASON_CANNOT_OPEN_INPUT = 8,
    REASON_BAD_IWD = 14,
    REASON_SUBMITTED_ON_HOLD = 15,
    REASON_JOB_REMOVED = 1023,
} ReasonCode;

typedef enum { ACTION_REMOVE = 1, ACTION_HOLD = 2, ACTION_RELEASE = 3 } JobAction;
