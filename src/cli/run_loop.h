/* `kuntur run` from its submission to its end: shows the jobs' output and progress, and takes them out of the queue if
 * they are held or nobody is left to read them. It outlasts a restart of the server. */
#pragma once
#include "cli/run_order.h"

/* Returns the exit status. `is_forewarned` if the user already knows why the jobs will wait. */
int run_loop_attend(const RunOrder *order, RunOutput *output, bool is_forewarned, GError **error);
