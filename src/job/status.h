/* The numbers that HTCondor gives to a job's states, to the reasons for a hold, and to what users ask of a job. */
#pragma once

typedef enum {
    JOB_IDLE = 1,
    JOB_RUNNING = 2,
    JOB_REMOVED = 3,
    JOB_COMPLETED = 4,
    JOB_HELD = 5,
    JOB_SUSPENDED = 7,
} JobStatus;

enum { JOB_UNIVERSE_VANILLA = 5, JOB_UNIVERSE_SCHEDULER = 7, JOB_UNIVERSE_LOCAL = 12 };
#define LOCAL_WORKER_PREFIX "local-universe." /* of the name of the worker that runs the last two */

/* HoldReasonCode and VacateReasonCode. Where a system call failed, the subcode is its errno. */
typedef enum {
    REASON_UNSPECIFIED = 0,
    REASON_USER_REQUEST = 1,
    REASON_JOB_POLICY = 3,
    REASON_POLICY_UNDEFINED = 5,
    REASON_CANNOT_EXECUTE = 6,
    REASON_CANNOT_OPEN_OUTPUT = 7,
    REASON_CANNOT_OPEN_INPUT = 8,
    REASON_OUTPUT_TRANSFER = 12,
    REASON_INPUT_TRANSFER = 13,
    REASON_BAD_IWD = 14,
    REASON_SUBMITTED_ON_HOLD = 15,
    REASON_MISSED_DEFERRAL = 20,
    REASON_MACHINE_POLICY = 21,
    REASON_SYSTEM_POLICY = 26,
    REASON_INPUT_TOO_LARGE = 32,
    REASON_OUTPUT_TOO_LARGE = 33,
    REASON_OUT_OF_RESOURCES = 34,
    REASON_CONTAINER_FAILED = 35,
    REASON_CANNOT_CHECKPOINT = 36,
    REASON_JOB_DURATION = 46,
    REASON_EXECUTE_DURATION = 47,
    REASON_POLICY_VACATE = 1000,
    REASON_MACHINE_PREEMPT = 1011,
    REASON_USER_VACATE = 1022,
    REASON_JOB_REMOVED = 1023,
} ReasonCode;

/* HTCondor's hold subcodes for a job that has outgrown its slot. */
enum { OUTGREW_MEMORY = 102, OUTGREW_DISK = 104 };

/* The wire carries these numbers. */
typedef enum {
    ACTION_REMOVE = 1,
    ACTION_HOLD = 2,
    ACTION_RELEASE = 3,
    ACTION_FORCE_REMOVE = 4, /* a removed or completed job leaves now, whatever keeps it */
    ACTION_SUSPEND = 5,
    ACTION_CONTINUE = 6,
    ACTION_VACATE = 7,
    ACTION_VACATE_FAST = 8, /* with no time to exit */
} JobAction;
