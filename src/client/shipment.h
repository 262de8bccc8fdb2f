/* A submitter's files on their way to the pool's spool and back. Each transfer blocks, on a connection of its own, and
 * takes constant memory for a file of any size. SIGPIPE must be ignored. */
#pragma once
#include "classad/ad.h"

/* The files that a submission's jobs name, each once. */
typedef struct Shipment Shipment;

Shipment *shipment_new(void);
void shipment_free(Shipment *shipment);

void shipment_add_job(Shipment *shipment, const Ad *job);

/* Comes between client_begin_cluster and client_commit, and makes that cluster a spooled one. When it succeeds, the
 * files are on the server's disk. */
bool shipment_send(const Shipment *shipment, int cluster, GError **error);

/* At the same point, for a cluster that is not spooled: whether the server can enter the folder. */
bool shipment_probe(int cluster, const char *folder, bool *found, GError **error);

/* These put what the spool has of a job's outputs, or its event log, where the ad says, and nowhere else. */
bool shipment_fetch_outputs(const Ad *job, GError **error);
bool shipment_fetch_log(const Ad *job, GError **error);
