/* The requests that a program can make of its pool (wire/dial.h). Each blocks until it is answered; after a
 * failure the client is good only for freeing. */
#pragma once
#include "job/control.h"
#include "job/id.h"
#include "job/status.h"
#include "wire/message.h"

typedef struct Client Client;

/* NULL on error. */
Client *client_connect(GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* Sends a request that has no rows, and returns its DONE; NULL on error. */
Message *client_call(Client *client, const Message *request, GError **error);

/* Makes a request on a connection of its own, and returns the socket for the transfer that follows; -1 on error. */
int client_open_transfer(const Message *request, GError **error);

/* A submission: begin, add each job in order from ProcId 0, commit. Nothing is queued unless the commit succeeds.
 * Every job's parent is the cluster's ad. The server sets Owner, User, QDate and the like itself. After a
 * commit the caller frees the server's warnings. */
bool client_begin_cluster(Client *client, int *cluster, GError **error);
bool client_add_job(Client *client, const Ad *job, GError **error);
bool client_commit(Client *client, const Ad *cluster, GStrv *warnings, GError **error);

/* The beginning and the commit in halves, so that the submissions of several clients can share the server's
 * commits. */
bool client_ask_cluster(Client *client, GError **error);
bool client_await_cluster(Client *client, int *cluster, GError **error);
bool client_send_commit(Client *client, const Ad *cluster, GError **error);
bool client_await_commit(Client *client, GStrv *warnings, GError **error);

/* The ads that pass both tests. */
typedef struct {
    const GArray *ids;      /* of JobId; NULL or empty for any. Naming jobs spares the server a scan */
    const Expr *constraint; /* NULL for any */
} Selection;

/* A new array for `ids`. */
GArray *ids_of_one(JobId id);

typedef enum {
    TABLE_QUEUE,      /* by id */
    TABLE_HISTORY,    /* the last to leave the queue comes first */
    TABLE_SLOTS,      /* by machine; each partitionable slot is followed by its dynamic ones */
    TABLE_SUBMITTERS, /* best priority first; groups have IsAccountingGroup */
    /* Why each selected job in the queue is not running: JobId (a string), ClusterId, ProcId, JobStatus, Owner,
     * Submitter, Reason and Message. One that is not waiting has its state as the reason, such as "running". One
     * that is has what server/rows.h says of its start too, unless the query's attributes leave that out. */
    TABLE_REASONS,
    TABLE_GLIDEINS,  /* as glidein/report.h has them */
    TABLE_STANDINGS, /* as sched/standing.h has them */
} Table;

typedef struct {
    Table table;
    Selection selection;
    int64_t limit; /* 0 for none */
    bool forwards; /* the history from its oldest job */
    /* Of Reference (classad/inspect.h): all that the caller will read, so rows may lack the rest. NULL for whole ads.
     */
    const GArray *attributes;
    /* With those, one row may stand for consecutive jobs of a cluster that differ in none of them but ProcId. */
    bool folds;
} Query;

/* A new array for `attributes`. */
GArray *references_to(const Name *names, size_t count);

/* How many jobs a row of such a query stands for; it has the first one's ProcId. */
int row_job_count(const Ad *row);

/* Gets each ad, borrowed, as it arrives. */
typedef void RowHandler(const Ad *ad, void *data);

/* Its data is a GPtrArray, which gets a reference to each ad. */
RowHandler row_keep;

bool client_query(Client *client, const Query *query, RowHandler *handler, void *data, GError **error);

/* Sets *row to the first ad, for the caller to release, or to NULL if there is none. */
bool client_query_first(Client *client, Table table, Selection selection, Ad **row, GError **error);

typedef struct {
    JobAction action;
    Selection selection;
    const char *reason; /* NULL for "via condor_hold"; the server adds " (by user NAME)" */
    int subcode;        /* of a hold */
    RowHandler *denied; /* if set, gets ClusterId and ProcId of each job that is named by its id and is another's */
    void *data;
} Act;

typedef struct {
    int64_t selected; /* jobs in the queue that the selection covers */
    int64_t changed;  /* those of them whose state allowed the action */
} ActResult;

bool client_act(Client *client, const Act *act, ActResult *result, GError **error);

/* Sets the attributes in each selected job, or if any job refuses them, in none. With `evaluate`, a job gets the value
 * that each expression has in it. */
bool client_edit(Client *client, const Selection *selection, const Ad *attributes, bool evaluate, ActResult *result,
                 GError **error);

/* `submitter` is ignored for CHANGE_RESET_ALL, and `value` for the changes that have none. */
bool client_change_submitter(Client *client, const char *submitter, SubmitterChange change, double value,
                             GError **error);

/* With `resume`, the machine takes jobs again once it is empty. */
bool client_set_machine(Client *client, const char *machine, MachineMode mode, bool resume, GError **error);

/* Returns the text of a new token, for the caller to free; NULL on error. With no user it is for workers, and with a
 * lifetime of 0 seconds it does not expire. */
char *client_create_token(Client *client, const char *user, int64_t lifetime, GError **error);
/* An array that owns an ad for each (server/tokens.h); NULL on error. */
GPtrArray *client_list_tokens(Client *client, GError **error);
bool client_revoke_token(Client *client, const char *id, GError **error);

/* The dashboard's address, for the caller to free; NULL on error. With `renews` it has a new token. */
char *client_web_address(Client *client, bool renews, GError **error);

/* Has the server and its workers read their configuration again. Returns the server's warnings; NULL on error. */
GStrv client_reconfig(Client *client, GError **error);

/* The definition is as glidein/kind.h has it. Returns the server's warnings; NULL on error. */
GStrv client_add_glidein(Client *client, const Ad *definition, GError **error);
bool client_remove_glidein(Client *client, const char *name, GError **error);

/* Reads up to `limit` bytes of a running job's standard output (1) or error (2) from *offset, which counts from the end
 * if it is negative, and sets *offset to where they end. NULL on error. */
GBytes *client_tail(Client *client, JobId job, int stream, int64_t *offset, int64_t limit, GError **error);
