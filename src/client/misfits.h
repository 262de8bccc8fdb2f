/* The waiting jobs of a cluster that no machine of the pool would take even if it were empty, nor any glide-in. */
#pragma once
#include "client/client.h"

typedef struct {
    int64_t count;
    bool may_be_more; /* the time ran out */
    int proc;         /* of the first */
    char *message;    /* why that one waits */
} Misfits;

void misfits_clear(Misfits *misfits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Misfits, misfits_clear)

/* Looks for about `seconds` at most. Like jobs cost little more than one does. `misfits` must begin zeroed. */
bool misfits_find(Client *client, int cluster, double seconds, Misfits *misfits, GError **error);
