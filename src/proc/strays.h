/* The processes that a subreaper has inherited. The kernel hands orphans to the main thread, so where jobs are spawned
 * by other threads, one system call tells that there is no stray and /proc need not be read. Main thread only. */
#pragma once
#include "proc/tree.h"

#include <stdbool.h>

typedef struct Strays Strays;

Strays *strays_new(void);
void strays_free(Strays *strays);

/* Whether there is any, alive or unreaped. */
bool strays_exist(void);

/* Kills each stray and all below it. Returns when, on clock_boot, the newest of them was first seen. */
double strays_kill(Strays *strays, const ProcessTree *tree);

/* To be called for a stray that has been reaped, because its pid may come again. */
void strays_forget(Strays *strays, pid_t pid);
