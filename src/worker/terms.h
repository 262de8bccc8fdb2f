/* The terms on which a worker runs jobs: all that it takes from the configuration, and replaces on a reconfig. */
#pragma once
#include "worker/machine.h"

typedef struct {
    Ad *machine;
    GStrv environment; /* for every job */
    double sample_interval;
    Expr *preempt; /* NULL if unset, like the rest */
    Expr *want_hold;
    Expr *hold_reason;
    Expr *hold_subcode;
    Expr *memory_limit;  /* MiB */
    bool assures_memory; /* instead of limiting it */
    GStrv networks;      /* that an engine's container may join, besides the usual ones */
    const char *cgroup;  /* these two are the survey's */
    const Runtimes *runtimes;
} Terms;

/* The result does not refer to the configuration. NULL on error. */
Terms *terms_read(const Config *config, const MachineSurvey *survey, GError **error);
void terms_free(Terms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terms, terms_free)

/* Whether the server would see no difference. */
bool terms_offer_the_same(const Terms *one, const Terms *other);
