/* A machine's custom resources, such as licences or boards: counted, or with named units that a job is told of. */
#pragma once
#include "classad/eval.h"
#include "worker/gpus.h"

/* Sets MachineResources, and for each resource X the attributes X, TotalX, TotalSlotX, DetectedX and, if its units
 * have names, AssignedX. A resource that would replace an attribute of the ad is an error. The rack, unless it is NULL,
 * has the last word on GPUs. */
bool inventory_publish(Ad *machine, const Config *config, GpuRack *rack, GError **error);

/* The ad of a job's slot: its share, over the machine's ad. The units that the share does not name are hidden. */
Ad *inventory_slot(const Ad *machine, const Ad *share);

/* Sets the variables that tell a job of the named units in that ad. */
void inventory_tell_job(GStrv *environment, const Ad *slot);
