/* Drives a scheduler on a virtual clock and writes down what it decides. Ads are written as "A = 1; B = A + 1". */
#pragma once
#include "sched/sched.h"

/* When every rig's clock starts. */
#define EPOCH 1000000000

typedef struct {
    char *name;
    Ad *ad;
    SchedMachine *handle; /* NULL once it has left */
} Machine;

typedef enum { WAITING, RUNNING, HELD, GONE } JobState;

typedef struct {
    JobId id;
    Ad *ad;
    SchedJob *handle;
    JobState state;
    Machine *machine; /* NULL unless it runs on one */
    Resources grant;
    double submit_time, start_time;
    bool evicted; /* it has been told to leave, and still runs */
} Job;

typedef struct {
    Sched *sched;
    Config *config;
    const char *const *groups; /* its GROUP_NAMES */
    double now;
    GPtrArray *machines, *jobs; /* all there ever were, in order of arrival */
    int32_t clusters;
    GHashTable *records; /* name -> GBytes, as a store would keep them */
    GArray *submissions; /* of SchedSubmission, likewise */
    GString *trace;
} Rig;

Ad *ad_from_text(const char *text);

Config *config_of(const char *settings);

Rig *rig_new(const char *settings);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

void rig_reconfigure(Rig *rig, const char *settings);
void rig_pass(Rig *rig, double seconds);

/* In how many seconds the scheduler wants to be woken. */
double rig_sleep_time(const Rig *rig);

/* Unless the attributes say otherwise, a machine has one core and plenty of all else, and takes any job. */
Machine *rig_add_machine(Rig *rig, const char *name, const char *attributes);
void rig_remove_machine(Rig *rig, Machine *machine);

/* What the scheduler says that the machine has free. */
Resources rig_free_on(const Machine *machine);

/* Unless the attributes say otherwise, a job asks for the least there is, and takes any machine.
 * Both return the first job, or NULL with the refusal in the trace. In the second, each job has attributes of its own,
 * and the list ends in NULL. */
Job *rig_submit(Rig *rig, const char *user, int count, const char *attributes);
Job *rig_submit_each(Rig *rig, const char *user, const char *attributes, const char *const *own);

Job *rig_job(const Rig *rig, const char *id);
void rig_remove(Rig *rig, Job *job);
void rig_requeue(Rig *rig, Job *job);
void rig_hold(Rig *rig, Job *job);

/* The running jobs among ids such as "1.0 1.2" or "3" end. */
void rig_end(Rig *rig, const char *ids);

/* Takes one decision. NULL if there is none. */
Job *rig_start(Rig *rig);

/* Each takes every decision. The first gives "1.0@node 2.0@node", the second "ann bob". */
const char *rig_starts(Rig *rig);
const char *rig_turns(Rig *rig);

/* Takes every decision, and gives how many jobs each submitter then runs: "ann:2 bob:1". */
const char *rig_shares(Rig *rig);

/* Takes every eviction, and gives "1.0 1.3". The victims run on until rig_vacate requeues them. */
const char *rig_evictions(Rig *rig);
void rig_vacate(Rig *rig);

/* "reason: message" */
const char *rig_why(Rig *rig, const char *id);

/* Takes every warning, and gives them as lines. */
const char *rig_warnings(Rig *rig);

void rig_change(Rig *rig, const char *user, SubmitterChange change, double value);

/* Stores the changed submitters, and returns how many there were. */
unsigned rig_save(Rig *rig);

/* Saves, is away for a while, and rebuilds the scheduler as a server would. */
void rig_restart(Rig *rig, double away);

/* Borrowed from the result of sched_describe_submitters. */
Ad *description_of(const GPtrArray *ads, const char *user);

/* A new description of a submitter or a group, and an attribute of it as text or as a number. */
Ad *rig_describe(Rig *rig, const char *user);
const char *rig_show(Rig *rig, const char *user, const char *attribute);
double rig_number(Rig *rig, const char *user, const char *attribute);

/* The pattern, with its * and ?, if the text matches it; else the text. */
const char *as_pattern(const char *text, const char *pattern);

#define assert_starts(rig, wanted) g_assert_cmpstr(rig_starts(rig), ==, wanted)
#define assert_shares(rig, wanted) g_assert_cmpstr(rig_shares(rig), ==, wanted)
#define assert_evictions(rig, wanted) g_assert_cmpstr(rig_evictions(rig), ==, wanted)
#define assert_like(text, pattern) g_assert_cmpstr(as_pattern(text, pattern), ==, pattern)
#define assert_why(rig, id, pattern) assert_like(rig_why(rig, id), pattern)
#define assert_turns(rig, wanted) g_assert_cmpstr(rig_turns(rig), ==, wanted)
