/* What the cells of the default tables show, in HTCondor's forms. */
#pragma once
#include "cli/grid.h"

/* "3+04:05:06" */
void append_duration(GString *out, int64_t seconds);
/* " 7/4  09:05", in local time. */
void append_date(GString *out, int64_t when);

/* Of any attribute. The last two are empty if it has no value. */
Cell cell_value, cell_whole, cell_duration, cell_date, cell_time_since;

/* Of a size in that unit, as "1.5 GB". */
Cell cell_bytes, cell_kilobytes, cell_megabytes;

/* Of a job. The first two take JobUniverse and Owner. */
Cell cell_universe, cell_owner_or_node, cell_job_size;
Cell cell_job_id, cell_job_state, cell_job_run_time, cell_job_current_run_time, cell_job_cpu_time, cell_job_command;
