/* Puts the outputs that a worker sends where the job's ad says.
 *
 * A link on a path that the ad declares is its owner's wish, and is followed. Below that the worker chooses the names,
 * so a link there is followed only as long as it stays within the declared folder. */
#pragma once
#include "sandbox/depot.h"
#include "sandbox/flow.h"

/* Nothing is replaced unless the worker's RECORD_END arrives, but for streamed files, devices and FIFOs, which are
 * written as their bytes come. */
void outputs_receive(Flow *flow, const Depot *depot);
