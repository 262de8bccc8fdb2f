/* Whether a class of jobs and a machine accept each other, and how gladly.
 *
 * A match is made of terms: the clauses of Requirements and Start, the requests that vary, and three ranks. The verdict
 * on a pair of classes holds the outcome of the terms that cannot change, and a list of those that can, because they
 * read the clock, the dice or what is free. Only these are evaluated again. */
#pragma once
#include "sched/pool.h"

/* In order of weight. */
typedef enum { RANK_PRE_JOB, RANK_JOB, RANK_POST_JOB, RANK_COUNT } Rank;

typedef struct {
    bool accepted;
    bool changes_with_time; /* `accepted` may differ a second from now */
    Resources needs;        /* for the requests that vary; 0 for the others */
    double rank[RANK_COUNT];
} Match;

/* The verdicts on one class of jobs. */
typedef struct {
    const Signature *job;
    GHashTable *by_class;       /* MachineClass -> Verdict */
    const MachineClass *latest; /* the one asked about last, or NULL; the next is nearly always the same */
    const struct Verdict *on_latest;
    unsigned hopeful; /* how many of them are no lasting refusal */
} Verdicts;

/* Borrows the signature. */
void verdicts_init(Verdicts *verdicts, const Signature *job);
void verdicts_clear(Verdicts *verdicts);
void verdicts_forget(Verdicts *verdicts, const MachineClass *class);

typedef struct Matcher Matcher;

/* Borrows them all. */
Matcher *matcher_new(const Policy *policy, const World *world, Faults *faults);
void matcher_free(Matcher *matcher);

/* The dice fall the same for a machine until this call or the next second, so that within one decision a second look
 * agrees with the first. */
void matcher_shake_dice(Matcher *matcher);

/* False if the machines of this class would refuse or be refused whatever the time and whatever they have free. */
bool matcher_may_match(Matcher *matcher, Verdicts *verdicts, const MachineClass *class);

/* The match as things are now. The caller compares the cores, memory and disk that do not vary. */
Match matcher_match(Matcher *matcher, Verdicts *verdicts, SchedMachine *machine);

/* False if every machine in the pool is sure to rank the same for these jobs. */
bool matcher_ranks_vary(const Matcher *matcher, const Signature *job, const Pool *pool);

bool match_outranks(const Match *match, const Match *other);
