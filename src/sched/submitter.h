/* The ledger of submitters: who they are, what they use, and what an administrator has set for them. */
#pragma once
#include "job/id.h"
#include "job/resources.h"
#include "sched/group.h"
#include "sched/tally.h"
#include "sched/usage.h"

/* The latest value of a SUBMITTER_ setting for one submitter. */
typedef struct {
    double value;
    bool failed;
    double good_until; /* unless the submitter changes */
} RuleValue;

/* A cache of opening.h, which holds for a second; in a small pool, only until a job starts or ends. */
typedef struct {
    int64_t second, starts, running;
    JobId first; /* of the queue */
    const void *queue;
    int64_t reason;
    Resources request;
} OpeningsKey;

typedef struct {
    OpeningsKey key;
    GArray *times; /* of double, soonest first: when each place falls free */
    guint rivals;  /* the others who wait for those places */
    guint surveys; /* in the key's second */
} Openings;

typedef struct Submitter Submitter;

struct Submitter {
    char *name;          /* "[group.]user@domain" */
    char *declared_user; /* its jobs' AcctGroupUser, or NULL */
    Group *group;
    bool listed; /* false if it has only been asked about, or was deleted */

    double factor;
    bool factor_was_set; /* else it follows the policy */
    double ceiling;      /* negative if none is set */
    double floor;
    double key, key_time; /* a cache; beside the floor, since each decision reads the three of every rival */
    double key_speed;     /* with it, of the default key: how far it moves in a second. It only ever slows down. */

    Usage usage;
    double last_start_time;
    int64_t last_start_serial; /* orders starts within one instant; 0 if there was none */
    Tally submitted, started, started_express;
    double spent_tokens, spent_time; /* of the bucket that limits its start rate */
    int64_t ended_jobs;
    double run_time; /* of those, together */
    unsigned idle_jobs, held_jobs;
    unsigned local_jobs; /* see sched_count_local_job */
    bool changed;        /* since its record was last taken */

    bool preemption_failed; /* PREEMPTION_REQUIREMENTS was an error for one of its jobs in the latest search for victims
                             */

    RuleValue rulings[SUBMITTER_RULE_COUNT]; /* a cache */

    /* Kept by the backlog. */
    GQueue queues, parked;
    double alarm; /* when to wake the parked queues */
    JobId oldest_job;
    bool knows_oldest_job;

    /* Kept by the reservations. */
    unsigned overtaken_jobs;
    GTree *due_jobs; /* those of them that are due a machine and have none; NULL if there is none */
    GList due_link;

    guint pick; /* a search's scratch */

    Openings openings;
};

typedef struct {
    const Policy *policy;
    double now;       /* never steps back */
    uint64_t version; /* rises with every change that could bear on a decision */
    GPtrArray *submitters;
    GHashTable *by_name;
    GPtrArray *groups;
    GPtrArray *changed;
    int64_t starts;
    GString *scratch;
} Ledger;

/* Borrows the policy. */
Ledger *ledger_new(const Policy *policy, double now);
void ledger_free(Ledger *ledger);

/* As sched_step_time. */
void ledger_step_time(Ledger *ledger, double seconds);

/* Makes the groups anew. No job may be counted meanwhile. */
void ledger_follow_policy(Ledger *ledger);

static inline Group *ledger_root(const Ledger *ledger)
{
    return ledger->groups->pdata[0];
}

/* Each makes the submitter if it is new. */
Submitter *ledger_find(Ledger *ledger, const char *name);
Submitter *ledger_find_for_job(Ledger *ledger, const Ad *job);

/* Drops what is cached. Call it whenever something in the submitter's ad changes. */
void ledger_note_change(Ledger *ledger, Submitter *submitter);

/* Also brings the usage up to now and marks the record as changed. Call it before changing what a record holds. */
void ledger_touch(Ledger *ledger, Submitter *submitter);

/* Counts a start, and charges for it. */
void ledger_note_start(Ledger *ledger, Submitter *submitter, bool express);

/* Forgets the submitter's past usage and all that was set for it. Its jobs and their count stay. */
void ledger_delete(Ledger *ledger, Submitter *submitter);

double ledger_priority(const Ledger *ledger, const Submitter *submitter);
int64_t ledger_recent_starts(const Ledger *ledger, Submitter *submitter);

/* Each is for the caller to free. The first names the setting or the command. */
char *submitter_factor_source(const Submitter *submitter);
char *submitter_user_name(const Submitter *submitter);
