/* What `kuntur history -json` and `condor_history -json` print: an array of job ads. Several arrays may follow one
 * another, and the objects may stand alone, as with -jsonl. It is read one job at a time. */
#pragma once
#include "simulate/trace_file.h"

bool history_json_read(TraceFile *file, const NameSet *wanted, Workload *workload, GError **error);
