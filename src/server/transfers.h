/* The server's end of file transfer. Each transfer has a connection of its own and runs off the loop, so neither a
 * large file nor a stuck one delays any other job. */
#pragma once
#include "job/id.h"
#include "sandbox/depot.h"
#include "wire/message.h"

#include <event2/event.h>

typedef struct Transfers Transfers;

Transfers *transfers_new(struct event_base *loop);

/* Transfers under way are abandoned; their workers try again with the next server. */
void transfers_free(Transfers *transfers);

/* Takes over a socket on which a worker has sent MSG_TRANSFER, and nothing after it, for the job's current run.
 * A request for any other run is answered with FAILED before it gets here. Its Mode is a TransferMode
 * (sandbox/depot.h). */
void transfers_serve(Transfers *transfers, int fd, const Message *request, const Ad *job);

/* The same for a submitter's connection, which belongs to no run. */
void transfers_serve_user(Transfers *transfers, int fd, TransferMode mode, const Ad *job);

/* How many of those are open for the account's jobs. */
guint transfers_count_of_user(const Transfers *transfers, const char *owner);

/* Deletes the job's Iwd, a folder of the spool, after the job's earlier transfers. */
void transfers_discard_folder(Transfers *transfers, const Ad *job);

/* The run is over: nothing more that it sends may replace a user's file. It is called for every run. */
void transfers_end_run(Transfers *transfers, int64_t run);

/* The job has left the queue: whatever was kept for it between runs can go. It is called for every job. */
void transfers_forget_job(Transfers *transfers, const Ad *job);
