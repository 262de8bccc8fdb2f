/* A steward is the process in which a system pool's server does all that touches one user's files. It has that user's
 * ids and groups and nothing of the pool's, gives each chore a thread, and leaves when it has had none for a while.
 *
 * A chore is a packet (base/handoff.h) with the chore's name and up to three descriptors: a socket for the answer, a
 * file that holds the request, and one for the chore's own use. */
#pragma once
#include <glib.h>
#include <stdint.h>

enum { STEWARD_SOCKET = 3 /* the descriptor on which chores come */ };

typedef struct {
    const char *name;
    const char *type; /* of the request */
    /* Blocks, on any thread. Returns -1 with errno set on failure. */
    int64_t (*perform)(GVariant *request, int fd);
} Chore;

extern const Chore chore_append, chore_transfer, chore_delete, chore_mail;

typedef struct {
    int64_t result;
    int64_t fault;
} ChoreAnswer;

/* Returns when the steward is to leave. */
void steward_serve(void);

/* For the server, on any thread but the loop's: has the user's steward perform the chore, and returns its result. It
 * starts a steward if the user has none. Takes over a floating request, and borrows `fd`, which may be -1.
 * If the steward dies meanwhile it fails with EIO, and any part of the chore may have been done. */
int64_t steward_ask(const char *user, const Chore *chore, GVariant *request, int fd);
