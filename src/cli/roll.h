/* A roll call of the jobs and clusters that a command line names: which of them did a query return? */
#pragma once
#include "client/client.h"

typedef struct Roll Roll;

/* `ids` is an array of JobId. */
Roll *roll_new(const GArray *ids);
void roll_free(Roll *roll);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roll, roll_free)

/* A RowHandler whose data is the roll. A job answers for itself and for its cluster. */
void roll_mark(const Ad *job, void *data);

bool roll_has(const Roll *roll, JobId id);
bool roll_has_any(const Roll *roll);

/* A new array of the ids that no job answered for, in their order and each once. */
GArray *roll_absent(const Roll *roll);

/* A new array of the single jobs among the ids that are not in the queue. NULL on error. */
GArray *roll_call(Client *client, const GArray *ids, GError **error);
