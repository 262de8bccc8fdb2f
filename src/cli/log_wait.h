/* What condor_wait does and prints: it follows an event log until its jobs have ended. It needs no server. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *path;
    const char *job; /* CLUSTER[.PROC[.SUBPROC]]; NULL for all */
    double seconds;  /* may be INFINITY */
    int64_t wanted;  /* how many ends are enough; 0 for all */
    bool prints_status;
    bool echoes;
} LogWait;

/* False on error, and without one if the time runs out. */
bool log_wait(const LogWait *wish, GError **error);
