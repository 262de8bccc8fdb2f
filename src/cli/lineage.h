/* Lists jobs so that each DAG's nodes follow it, and each SUBDAG's follow that. */
#pragma once
#include "cli/listing.h"

/* As listing_fetch. The DAGNodeDepth of each ad counts the listed DAGs above it. */
bool lineage_fetch(Listing *listing, RowHandler *handler, void *data, GError **error);
