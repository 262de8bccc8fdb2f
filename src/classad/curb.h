/* Keeps one user's endless expressions from costing a daemon the whole limit on an evaluation for each of their jobs.
 *
 * The daemon signs expressions with a number, such as their cluster's. When a signed expression runs into a limit,
 * that number is curbed: from then on, every expression that bears it gets only CURB_ALLOWED_STEPS. Signatures stay
 * with the expressions, so this works in whatever ad they are copied to, and whoever evaluates them. */
#pragma once
#include "classad/ad.h"

enum { CURB_ALLOWED_STEPS = 2000 };

/* To stay just within the limit is no way out: evaluations of more than CURB_HEAVY_STEPS are added up. */
#define CURB_HEAVY_STEPS 100000
#define CURB_TOTAL_LIMIT 40000000

/* Signs the expressions of the ad's own attributes. The number is above 0. */
void curb_sign(const Ad *ad, int number);

/* Gives a number whose expressions have run into a limit, and words such as "takes more steps than the limit of
 * 4000000"; false if there is none. Each is given once, until curb_report_again. */
bool curb_take_report(int *number, const char **limit);
void curb_report_again(int number);

/* Curbs a number that is known to deserve it. */
void curb_impose(int number);
void curb_forget(int number);

/* For the evaluator. */
bool curb_is_imposed(int number);
void curb_charge(int number, int64_t heavy_steps);
void curb_report(int number, const char *limit);
