/* Lines about followed jobs that fail, are removed or are held, for a person who waits for them. Only the first few
 * ends and the first few reasons for a hold get one. */
#pragma once
#include "client/roster.h"

typedef struct {
    GString *lines;
    int64_t ends;
    GHashTable *hold_reasons; /* a set of those that have been told */
} Troubles;

Troubles troubles_new(void);
void troubles_clear(Troubles *troubles);

/* Its data is the Troubles. */
PhaseHandler troubles_note;

/* The lines since the last call, for the caller to free. The last ones count the ends that were left out. */
char *troubles_take(Troubles *troubles, bool is_last);
