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

typedef enum { WAITING, RUNNING, GONE } JobState;

typedef struct {
    JobId id;
    Ad *ad;
    SchedJob *handle;
    JobState state;
    Machine *machine; /* NULL unless it runs on one */
    Resources grant;
} Job;

typedef struct {
    Sched *sched;
    Config *config;
    double now;
    GPtrArray *machines, *jobs; /* all there ever were, in order of arrival */
    int32_t clusters;
    GHashTable *records; /* name -> GBytes, as a store would keep them */
    GString *trace;
} Rig;

Ad *ad_from_text(const char *text);

Rig *rig_new(const char *settings);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

void rig_pass(Rig *rig, double seconds);

/* Unless the attributes say otherwise, a machine has one core and plenty of all else, and takes any job. */
Machine *rig_add_machine(Rig *rig, const char *name, const char *attributes);
void rig_remove_machine(Rig *rig, Machine *machine);

/* Unless the attributes say otherwise, a job asks for the least there is, and takes any machine.
 * Both return the first job. In the second, each job has attributes of its own, and the list ends in NULL. */
Job *rig_submit(Rig *rig, const char *user, int count, const char *attributes);
Job *rig_submit_each(Rig *rig, const char *user, const char *attributes, const char *const *own);

Job *rig_job(const Rig *rig, const char *id);
void rig_remove(Rig *rig, Job *job);
void rig_requeue(Rig *rig, Job *job);

/* Takes one decision. NULL if there is none. */
Job *rig_start(Rig *rig);

/* Each takes every decision. The first gives "1.0@node 2.0@node", the second "ann bob". */
const char *rig_starts(Rig *rig);
const char *rig_turns(Rig *rig);

/* Stores the changed submitters, and returns how many there were. */
unsigned rig_save(Rig *rig);

/* Saves, is away for a while, and rebuilds the scheduler as a server would. */
void rig_restart(Rig *rig, double away);

/* An attribute of a submitter's description, as text or as a number. */
const char *rig_show(Rig *rig, const char *user, const char *attribute);
double rig_number(Rig *rig, const char *user, const char *attribute);

#define assert_starts(rig, wanted) g_assert_cmpstr(rig_starts(rig), ==, wanted)
#define assert_turns(rig, wanted) g_assert_cmpstr(rig_turns(rig), ==, wanted)
