/* The server's end of one transfer. It blocks, and uses no ad, so it can run on any thread.
 *
 * A checkpoint is kept as the records that brought it, in one file, so that one rename replaces the last. */
#pragma once
#include "job/id.h"
#include "sandbox/conduit.h"
#include "sandbox/manifest.h"

#include <stdatomic.h>

/* The Mode of a MSG_TRANSFER. */
typedef enum {
    TRANSFER_INPUTS = 1,
    TRANSFER_OUTPUTS = 2,
    TRANSFER_CHECKPOINT = 3,
    /* A submitter's, which no worker may ask for. */
    TRANSFER_TO_SPOOL = 4,
    TRANSFER_FROM_SPOOL = 5,
    /* The server's own, with nobody at the other end: deletes the job's staging files. */
    TRANSFER_CLEAR_UP = 6,
} TransferMode;

typedef struct {
    JobId job;
    Manifest *manifest;
    char *checkpoint;    /* the path of the job's, which need not exist */
    atomic_bool revoked; /* set from any thread when the run is over */
} Depot;

/* Answers a worker's or a submitter's request. */
void depot_serve(const Depot *depot, TransferMode mode, Conduit *conduit);
