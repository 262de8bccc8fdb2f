/* The settings that steer the scheduler, parsed. */
#pragma once
#include "config/config.h"

typedef struct Policy Policy;

/* Keeps nothing borrowed from the configuration. */
Policy *policy_new(const Config *config);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)
