/* The -exit of condor_watch_q, such as any,held,1: when to stop watching, and with what status. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef enum { STANDING_ACTIVE, STANDING_DONE, STANDING_IDLE, STANDING_HELD, STANDINGS } JobStanding;

typedef struct {
    enum { OF_ALL, OF_ANY, OF_NONE } quantifier;
    JobStanding standing;
    int status;
} ExitRule;

/* Appends to an array of ExitRule. */
bool exit_rules_add(GArray *rules, const char *text, GError **error);

/* The first that holds of `total` jobs, of which so many have each standing; NULL if none does. */
const ExitRule *exit_rules_find(const GArray *rules, const int64_t counts[STANDINGS], int64_t total);

/* "any held", for the caller to free. */
char *exit_rule_describe(const ExitRule *rule);
