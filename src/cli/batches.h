/* The queue's default table: a row for each of an owner's batch names, and for each cluster that has none. The
 * row of a DAG counts its nodes as done and in total, and its nodes' jobs in the other columns. */
#pragma once
#include "client/client.h"

typedef struct Batches Batches;

Batches *batches_new(void);
void batches_free(Batches *batches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batches, batches_free)

/* Whether this is a DAG's own job, which no column and no total counts. */
bool batches_is_dag(const Ad *job);

/* Adds to an array of JobId the clusters of the nodes of each DAG in it, and of their SUBDAGs' nodes. */
bool batches_include_nodes(Client *client, GArray *ids, GError **error);

/* A new array of Reference: all that is read here of a job. */
GArray *batches_attributes(void);

/* A RowHandler whose data is the batches. Jobs must come in the order of their ids, and may be folded. */
void batches_add(const Ad *job, void *data);

/* Has the table say why each batch waits, by the reasons of its first and its last idle job. Call it after the last
 * job. */
bool batches_ask_reasons(Batches *batches, Client *client, GError **error);

/* `whole_clusters` says that no job of a listed cluster was left out, so that those not seen must be done. */
void batches_print(const Batches *batches, bool whole_clusters, int line_width);
