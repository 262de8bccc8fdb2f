/* What a crash leaves of single jobs' files. */
#pragma once
#include "server/table.h"
#include "server/transfers.h"

/* Deletes the staging files of transfers that were cut short, and the checkpoints of jobs that are not in the table.
 * That happens off the loop and as their owners, ahead of each job's next transfer. */
void leftovers_sweep(Transfers *transfers, const JobTable *table);
