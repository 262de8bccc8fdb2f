/* The processes that outlive a worker and its keeper when both are killed at once. They then descend from nothing of
 * ours, and are known only by the scratch folder in the environment that they were started with. */
#pragma once
#include <stdbool.h>

/* Kills each process whose job had a scratch folder in this one, where no job may be running. Returns whether there was
 * any, in which case it is to be called again. */
bool survivors_kill(const char *scratch_root);
