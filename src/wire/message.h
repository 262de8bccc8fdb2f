/* What clients, the server and workers say to one another. Every message is a type, a head (an ad of fields) and a
 * list of ads. A receiver ignores the fields that it does not know, so a message can grow within one version. */
#pragma once
#include "classad/eval.h"

typedef enum {
    /* Replies. A request gets any number of ROWS, then one DONE or FAILED. */
    MSG_DONE = 1,
    MSG_FAILED = 2, /* Message. With Resume nothing was done: send the request again, on a new connection */
    MSG_ROWS = 3,   /* the head is the parent of each of the ads */

    /* A client's requests, one at a time. Jobs are selected by Jobs (ids with spaces between) and Constraint. A LIST
     * may have Attributes (an ad, for its names) and Folds, as a Query of client/client.h describes them. */
    MSG_NEW_CLUSTER = 10,     /* begins a submission. DONE: Cluster */
    MSG_ADD_JOBS = 11,        /* has no reply. The ads are jobs in order, without what the cluster's ad supplies */
    MSG_COMMIT = 12,          /* the one ad is the cluster's. DONE: an ad with Message for each warning */
    MSG_LIST_QUEUE = 13,      /* a selection, Limit */
    MSG_LIST_HISTORY = 14,    /* a selection, Limit, Forwards */
    MSG_LIST_SLOTS = 15,      /* Constraint, Limit */
    MSG_LIST_SUBMITTERS = 16, /* Constraint, Limit */
    MSG_ACT = 17,           /* a selection, Action, Message, Subcode. DONE: Selected, Changed; an ad for each denial */
    MSG_SET_SUBMITTER = 18, /* Submitter, Change, Value */
    MSG_LIST_REASONS = 19,  /* a selection, Limit */
    MSG_EDIT = 20,          /* a selection, Evaluate. The one ad has the new attributes. DONE: Selected, Changed */
    MSG_RECONFIG = 21,      /* DONE: an ad with Message for each warning. Sent on to each worker, with no reply */
    MSG_SET_MACHINE = 22,   /* Machine, Mode, Resume */
    /* Jobs (one id), File (1 or 2: standard output or error), Offset (negative: from the end), Limit. The server sends
     * it on to the job's worker with Run and Ticket, and the worker answers with TAILED. DONE: as TAILED */
    MSG_TAIL = 23,
    MSG_LIST_STANDINGS = 75, /* Constraint, Limit */
    /* Cluster, Offset (the first proc to look at). DONE: Count of the jobs that no machine could run, ProcId and
     * Message of the first, and Offset if there are jobs left to look at */
    MSG_OUTLOOK = 85,

    /* Like TRANSFER, each of these opens a connection that carries nothing but one transfer. */
    MSG_SPOOL = 60, /* Cluster, which the caller has begun: its files follow, and its commit is of spooled jobs */
    MSG_PROBE = 61, /* Cluster, likewise, and File: whether that folder can be entered at the server */
    MSG_FETCH = 62, /* Jobs (one id), Log: a spooled job's event log, or else its outputs */

    /* Worker to server. */
    MSG_JOIN = 30,    /* Beat, Instance, Process. The machine's ad, then one with Run for each unstored run */
    MSG_BEAT = 31,    /* Beat: the worker's own clock. Its echo, with the server's Time, renews every lease */
    MSG_STARTED = 32, /* Run, Time: the job's program is executing. Sent again after each WELCOME */
    MSG_ENDED = 33,   /* Run, and a RunEnd (job/run.h): no process is left. Sent again after each WELCOME */
    MSG_LEAVING = 34, /* send no more jobs */
    MSG_USAGE = 35,   /* Run, and the amounts of a RunEnd so far. Sent when they have changed */
    MSG_TAILED = 36,  /* Ticket, and Message on failure, else Offset (of the first byte) and Data (in base64) */
    /* Run, Mode (sandbox/depot.h). It opens a connection of its own, which carries nothing but that transfer
     */
    MSG_TRANSFER = 37,

    /* Server to worker. A JOIN that is refused gets FAILED, with Resume if it is worth trying again. */
    MSG_WELCOME = 40, /* Beat, Time. An ad with Run for each run that is void: kill it at once and forget it */
    MSG_START = 41,   /* Run, Lease. The job's whole ad, then the dynamic slot's without what the machine's supplies */
    MSG_STOP = 42,    /* Run, Action: signal the job, and kill it after its vacate time. May be repeated */
    MSG_STORED = 43,  /* Run: its end is stored; forget it */
    /* Run, Frozen: stop or continue its processes. May be repeated. The worker sends it back, with Count, when done */
    MSG_FREEZE = 44,
    MSG_RENEW = 49, /* Beat: renews every lease as an echo does, but ahead of what waits for a commit */

    /* An administrator's requests about tokens. */
    MSG_CREATE_TOKEN = 50, /* User (none for a worker's), Expires (seconds from now). DONE: Data */
    MSG_LIST_TOKENS = 51,  /* DONE: an ad for each (server/tokens.h) */
    MSG_REVOKE_TOKEN = 52, /* Id */

    MSG_ADD_GLIDEIN = 55,    /* the head is as glidein/kind.h has it. DONE: an ad with Message for each warning */
    MSG_REMOVE_GLIDEIN = 56, /* Id: its name */
    MSG_LIST_GLIDEINS = 57,  /* Constraint, Limit */

    /* A selection, and Cluster: the ids of those whose jobs the caller has not seen end. It is answered for good, by
     * ROWS (server/bulletin.h) and by a CAUGHT_UP whenever those have said all. */
    MSG_FOLLOW = 70,
    MSG_CAUGHT_UP = 71,

    MSG_WEB_ADDRESS = 80,     /* DONE: Data, the dashboard's address */
    MSG_RENEW_WEB_TOKEN = 81, /* DONE: likewise */
} MessageType;

/* clang-format off */
#define MESSAGE_FIELDS(X)                                                                                             \
    X(Action) X(Attributes) X(Beat) X(Change) X(Changed) X(Cluster) X(Constraint) X(Count) X(Created) X(Data)         \
    X(Digest) X(Evaluate) X(Expires) X(File) X(Folds) X(Forwards) X(Frozen) X(Id) X(Instance) X(Jobs) X(KunturFolded) \
    X(Lease) X(Limit) X(Log) X(Machine) X(Message) X(Mode) X(Note) X(Offset) X(Process) X(Resume) X(Revoked) X(Role)  \
    X(Run) X(Selected) X(State) X(Subcode) X(Submitter) X(Ticket) X(Time) X(User) X(Value)
/* clang-format on */

#define DECLARE_FIELD(name) extern Name field_##name;
MESSAGE_FIELDS(DECLARE_FIELD)

#define FIELD(name) field_##name

enum {
    BEAT_INTERVAL = 1, /* seconds between a worker's beats */
    SHORTEST_LEASE = 3 * BEAT_INTERVAL,
};

typedef struct {
    MessageType type;
    Ad *head;
    GPtrArray *ads; /* owns them */
} Message;

Message *message_new(MessageType type);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Adds a reference to the ad. Only its own attributes travel. */
void message_add(Message *message, const Ad *ad);

/* A message with one field, Run. */
Message *message_about_run(MessageType type, int64_t run);

Message *message_failed(const char *sentence);
