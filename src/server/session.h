/* One client's connection, and the one request that it has under way. A session outlives its connection for as long
 * as an effect refers to it. */
#pragma once
#include "server/answer.h"
#include "server/caller.h"
#include "server/follower.h"
#include "server/parts.h"
#include "server/rights.h"
#include "server/submission.h"

typedef struct Session Session;
typedef void SessionStep(Session *session);

typedef struct Ration Ration;

/* What server/rations.h keeps of a session. */
typedef struct {
    Ration *ration;
    GList place;
    bool is_served;
    guint idle;       /* reviews for which the server has waited for the client */
    uint64_t traffic; /* as of the last */
    size_t bytes, request_bytes;
} Stake;

struct Session {
    Parts *parts;
    GHashTable *sessions; /* the set that owns it */
    Peer *peer;           /* NULL once the connection is over */
    Caller caller;        /* owns its name */
    Submission *submission;
    Answer *answer;
    Follower *follower;
    Message *query;    /* that waits its turn */
    Message *reply;    /* that waits to be sent */
    guint awaited;     /* the effects that refer to the session */
    SessionStep *then; /* what follows when the last of them has run */
    Stake stake;
};

/* For the set. */
void session_free(void *item);

/* The caller must be a user. */
Rights session_rights(const Session *session);

/* Hangs up, unless the peer has been passed on. The session may be gone afterwards. */
void session_end(Session *session);
void session_refuse(Session *session, const char *sentence);

/* An effect that takes the step once the session's other effects have run too, if the client is still there. */
Effect session_then(Session *session, SessionStep *step);

/* The DONE that will be sent, for the handler to fill in. */
Message *session_reply(Session *session);
void session_warn(Session *session, const char *warning);
void session_send_reply(Session *session);

/* Starts what a request asks for. If it fails, the request is refused. */
typedef bool RequestHandler(Session *session, const Message *request, GError **error);
