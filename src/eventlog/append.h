/* Adds records to an event log so that each is there exactly once, even across a crash. The calls block for
 * as long as the file does, and touch no shared state: make them on a helper thread. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *path;
    GBytes *records;   /* whole records */
    bool sync;         /* return only when they are on disk */
    bool uncertain;    /* a crash or an error cut short an earlier attempt, which may have written any prefix of them */
    int64_t mark;      /* if uncertain: where the last certain append ended, or 0 if that is unknown */
    int64_t rotate_at; /* a file of this size is renamed before an append; 0 for never. It has no other writer */
    int rotations;     /* how many renamed files are kept: one as NAME.old, more as NAME.1 (the newest), NAME.2... */
} EventlogAppend;

/* Creates the file if need be. Returns the offset at which the records end (0 if the file has no offsets), or -1
 * with errno set. */
int64_t eventlog_append(const EventlogAppend *append);
