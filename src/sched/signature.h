/* What makes a class. An ad's signature is the part of it that matching can read: its own conditions and ranks, the
 * attributes that any ad of the other side names, and all that these refer to. Ads with equal signatures match alike.
 *
 * Amounts of resources stay out of signatures, so jobs and machines that differ only in size share a class. */
#pragma once
#include "job/resources.h"
#include "sched/policy.h"

typedef enum { SIDE_JOB, SIDE_MACHINE, SIDE_COUNT } Side;

static inline Side other_side(Side side)
{
    return side == SIDE_JOB ? SIDE_MACHINE : SIDE_JOB;
}

typedef struct {
    Ad *ad;
    guint hash;
    bool request_varies[RESOURCE_COUNT]; /* a job's, with the machine or the time; then `ad` holds it */
    bool limits_vary;                    /* the same of its ConcurrencyLimits, which `ad` holds in any case */
    bool limits_read_clock;
} Signature;

void signature_clear(Signature *signature);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signature, signature_clear)

/* For a GHashTable. */
guint signature_hash(const void *signature);
gboolean signature_equal(const void *a, const void *b);

/* Appends the clauses of a job's Requirements or a machine's Start, borrowed, but for those that only say that a
 * request must fit: requests bind in any case, as integers. */
void signature_clauses(const Ad *ad, Side side, GPtrArray *clauses);

/* The signer learns from each ad that it signs what that ad reads of the other side. */
typedef struct Signer Signer;

/* Borrows the policy. */
Signer *signer_new(const Policy *policy);
void signer_free(Signer *signer);

/* Forgets what it has learnt. Both sides must then be signed again. */
void signer_reset(Signer *signer);

Signature signer_sign_job(Signer *signer, const Ad *job);
Signature signer_sign_machine(Signer *signer, const Ad *machine);

/* What must be free for a request that does not vary, of the job signed last or one that is alike to it. */
int64_t signer_need(const Signer *signer, const Ad *job, Resource resource);

/* Whether something new has been read of this side since the last call. If so, all its ads must be signed again. */
bool signer_take_outdated(Signer *signer, Side side);

/* A quick test for the jobs of one cluster. Given a job that is alike to the one signed last, true means that the
 * other has the same signature and submitter, and that each of its requests is a literal or has the same value. */
bool signer_jobs_alike(const Signer *signer, const Ad *job, const Ad *other);
