/* The Standard Workload Format: header lines that begin with a semicolon, and a line of 18 numbers for each job. */
#pragma once
#include "simulate/trace_file.h"

bool swf_read(TraceFile *file, const NameSet *wanted, Workload *workload, GError **error);
