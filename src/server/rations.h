/* Each user's part of the server's connections, memory and time, so that no account can lock out or starve another.
 * Past a limit a request waits: here for its turn, or in the client, which is told to call again. Only a client that
 * has stalled, or whose user holds too much memory, is dropped. docs/limits.md has the figures. */
#pragma once
#include "server/session.h"

typedef struct Rations Rations;

Rations *rations_new(struct event_base *loop);

/* No session may be left. */
void rations_free(Rations *rations);

/* Counts a new session to its user, perhaps at the cost of an older one that has said nothing. */
void rations_enter(Rations *rations, Session *session);
void rations_leave(Session *session);

/* Whether a user's request may be served now. If not, its client has been told to call again, and the session is gone.
 * A transfer leaves the desk at once, and is counted apart. */
bool rations_admit(Session *session, const Message *request, bool is_transfer);

/* Whether the user's requests have had their part of this turn of the loop. If so, one that may take long is to wait.
 */
bool ration_is_spent(const Ration *ration);
void ration_await_turn(Ration *ration, Effect effect);

/* A ration outlasts its last session until the handler that ended that has returned. */
void ration_spend(Ration *ration, double seconds);
