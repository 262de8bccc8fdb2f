/* Jobs that checkpoint themselves: they end with an agreed exit code or signal, and are started again. */
#pragma once
#include "classad/ad.h"

bool job_checkpoints_itself(const Ad *job);
