/* The server's end of a submitter's transfers to and from the spool (sandbox/spooled.h). Both block, and use no ad. */
#pragma once
#include "sandbox/flow.h"
#include "sandbox/manifest.h"

/* Fills a new folder, private to this account, and waits until all of it is on the disk. */
void spool_files_receive(Flow *flow, const char *folder);

/* Sends the outputs that are in the manifest's folder so far, as a worker would. */
void spool_files_send(Flow *flow, const Manifest *manifest);
