/* What a user may do to the pool and to jobs, and see of them. `user` is a name that the kernel or a token vouched for.
 */
#pragma once
#include "classad/ad.h"
#include "config/config.h"

typedef struct {
    const char *user; /* borrowed */
    bool administers; /* root, the pool's own account, or one of QUEUE_SUPER_USERS */
} Rights;

/* They hold until the configuration is read again. */
Rights rights_of(const char *user, const Config *config);

bool rights_own(const Rights *rights, const Ad *job);

/* Whether the user may change the job, read its output and see all of its ad. */
bool rights_cover(const Rights *rights, const Ad *job);

/* Shows jobs as one user may see them: another's has no environment (job/secrets.h). */
typedef struct {
    Rights rights;
    Ad *cluster; /* the last parent that was veiled, so that its jobs go on sharing one */
    Ad *veiled_cluster;
} Veil;

void veil_clear(Veil *veil);

/* A new reference. */
Ad *veil_apply(Veil *veil, const Ad *job);
