/* The lines in which `kuntur status` says how its machines contain their jobs. */
#pragma once
#include "classad/ad.h"

/* A count of machines for each way. */
typedef GTree Containments;

Containments *containments_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Containments, g_tree_unref)

/* Passes over any ad but a machine's own. */
void containments_add(Containments *containments, const Ad *slot);
void containments_print(Containments *containments);
