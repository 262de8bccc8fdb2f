/* Keeps one user's endless expressions from costing a daemon the whole limit on an evaluation for each of their jobs.
 *
 * The daemon signs expressions with a number, such as their cluster's. When a signed expression runs into a limit,
 * that number is curbed: from then on, every expression that bears it gets only WATCH_CURBED_STEPS. Signatures stay
 * with the expressions, so this works in whatever ad they are copied to, and whoever evaluates them. */
#pragma once
#include "classad/ad.h"

enum { WATCH_CURBED_STEPS = 2000 };

/* To stay just within the limit is no way out: evaluations of more than WATCH_HEAVY_STEPS are added up. */
#define WATCH_HEAVY_STEPS 100000
#define WATCH_TOTAL_LIMIT 40000000

/* Signs the expressions of the ad's own attributes. The number is above 0. */
void watch_sign(const Ad *ad, int number);

/* Gives a number whose expressions have run into a limit, and words such as "takes more steps than the limit of
 * 4000000"; false if there is none. Each is given once, until watch_again. */
bool watch_take(int *number, const char **limit);
void watch_again(int number);

/* Curbs a number that is known to deserve it. */
void watch_curb(int number);
void watch_forget(int number);

/* For the evaluator. */
bool watch_is_curbed(int number);
void watch_charge(int number, int64_t heavy_steps);
void watch_report(int number, const char *limit);
