/* One job in the keeper's custody: how its processes are started and killed, and what is made of their end. When each
 * of those happens is for custody.h to decide. */
#pragma once
#include "proc/spawn.h"

/* What has been done to end a job. It only ever advances. */
typedef enum { LEFT_ALONE, SIGNALLED, KILLED } Treatment;

/* Its thread may report on the start before or after the first process is reaped; the end needs both. */
typedef struct {
    int64_t run;
    Program *program; /* lent to a thread; NULL once that has reported */
    SpawnControl control;
    SpawnResult spawned;
    char *scratch;       /* NULL if it is not ours to delete */
    char *cgroup;        /* NULL if it has none */
    char *verdict;       /* why it is to be held, for end.reason; or NULL */
    char *attended_in;   /* its scratch folder, if its first process is an attendant */
    bool is_in_engine;   /* only that attendant can reach its processes */
    double spared_until; /* so it is given time to kill them */
    double lease;
    double vacate_by; /* infinite until it is stopped */
    Treatment treatment;
    bool frozen;
    bool lease_expired;
    double reaped_at; /* 0 until then */
    int wait_status;
    RunEnd end;
} Ward;

/* Takes over the program. */
Ward *ward_new(int64_t run, Program *program, double lease);
void ward_free(Ward *job);

/* Makes its cgroup and starts it there. It is for a thread of its own, as spawn() is. */
void ward_spawn(Ward *job, const char *spare);

/* The first process, for as long as its pid is ours to signal; else 0. */
pid_t ward_pid(const Ward *job);

bool ward_has_exited(const Ward *job);

/* Returns whether this has left a first process to wait for. A job that has just ended by itself keeps its result. */
bool ward_kill(Ward *job);

/* For when the first process has exited. */
void ward_reap(Ward *job);

void ward_charge(Ward *job, const struct rusage *usage);

/* For when no process is left. Deletes the cgroup. The result borrows its message from the job. */
RunEnd ward_conclude(Ward *job);
