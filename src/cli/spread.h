/* The percentiles of a stream of amounts, in memory that grows with the logarithm of their range and not with their
 * number. A zeroed spread is empty. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct {
    GTree *bins;
    int64_t count;
} Spread;

void spread_clear(Spread *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spread, spread_clear)

/* The amount must be finite and not negative. */
void spread_add(Spread *spread, double amount);

/* One of the amounts, which that percentage of them do not exceed. It is at most 1% above the least such one, or for
 * amounts near 1 at most 0.02. For 100 it is the largest. NAN if there is none. */
double spread_percentile(const Spread *spread, int percent);
