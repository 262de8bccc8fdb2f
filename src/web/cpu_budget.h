/* Keeps the dashboard's part of the loop's time small, however large the pool is and however many watch it. */
#pragma once
#include "base/clock.h"

#include <glib.h>
#include <time.h>

/* The seconds for which this thread has run. A busy machine does not make work seem dearer by this clock. */
static inline double budget_clock(void)
{
    struct timespec time = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Until when, by clock_boot, to use again what was begun then and is now made: for fifty times as long as it took. So a
 * small pool's answers are always fresh, and a large one's are shared. */
static inline double budget_expiry(double began)
{
    return clock_boot() + MIN(50 * (budget_clock() - began), 5);
}
