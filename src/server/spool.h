/* The life of the folders in which spooled clusters keep their files (sandbox/spooled.h). A folder is filled before its
 * cluster is queued and deleted after it has left, both off the loop, so a job never lacks its files. */
#pragma once
#include "server/journal.h"
#include "server/table.h"
#include "server/transfers.h"

/* The files of a submission that has not been queued. */
typedef struct Consignment Consignment;

/* Takes over the socket on which the files will come. */
Consignment *consignment_new(Transfers *transfers, const char *owner, int cluster, int fd);

/* Deletes the files, unless they are kept. */
void consignment_free(Consignment *consignment);

/* Has the jobs name the files in the spool. */
void consignment_rewrite(const Consignment *consignment, Ad *cluster, const GPtrArray *jobs);

/* The jobs are queued, and the files are theirs from now on. */
void consignment_keep(Consignment *consignment);

/* The job is about to leave the table. Its files go once that is on disk, and with a cluster's last job all the rest.
 */
void spool_forget_job(Transfers *transfers, Journal *journal, Job *job);

/* Deletes what a crash left of clusters that are not in the table. */
void spool_sweep(Transfers *transfers, const JobTable *table);

/* A new ad that stands for a job in a transfer that concerns only one folder of a cluster. */
Ad *spool_subject(const char *owner, int cluster, const char *folder);
