/* The reasons for which a job waits or is held, as `why` names them. */
#pragma once

/* The last is for the jobs that a census did not get to. */
#define WAIT_REASONS(X)                                                 \
    X(HELD, "held", "held")                                             \
    X(DEFERRED, "deferred", "deferred until later")                     \
    X(NO_MACHINES, "no_machines", "no machine takes jobs")              \
    X(TOO_LARGE, "too_large", "too large for any machine")              \
    X(REQUIREMENTS, "requirements", "requirements match no machine")    \
    X(MACHINES_REFUSE, "machines_refuse", "refused by the machines")    \
    X(SUBMITTER_LIMIT, "submitter_limit", "at the user's limit")        \
    X(POOL_LIMIT, "pool_limit", "at the pool's limit")                  \
    X(START_RATE, "start_rate", "paced by a start rate")                \
    X(THROTTLED, "throttled", "throttled for too many jobs")            \
    X(GROUP_QUOTA, "group_quota", "at the group's quota")               \
    X(CONCURRENCY_LIMIT, "concurrency_limit", "at a concurrency limit") \
    X(MAX_PER_MACHINE, "max_per_machine", "at its max_per_machine")     \
    X(RESERVED, "reserved", "machines are reserved")                    \
    X(BUSY, "busy", "machines are busy")                                \
    X(UNEXAMINED, "unexamined", "not examined")

#define AS_WAIT_REASON(name, word, phrase) WAITS_##name,
typedef enum { WAIT_REASONS(AS_WAIT_REASON) WAIT_REASON_COUNT } WaitReason;

/* Such as "group_quota". */
const char *wait_reason_word(WaitReason reason);

/* WAIT_REASON_COUNT for any other word. */
WaitReason wait_reason_named(const char *word);

/* "at the group's quota" for "group_quota". Any other word, such as "running", stands for itself. */
const char *wait_reason_phrase(const char *word);
