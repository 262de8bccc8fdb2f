/* What a site does to the jobs that enter its queue: the job transforms of JOB_TRANSFORM_NAMES, in their order, then
 * the submit requirements of SUBMIT_REQUIREMENT_NAMES. A transformed job remembers in KunturOriginals what the
 * transforms overwrote, so that an edit can be judged as if the job had been submitted that way. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"

typedef struct Admission Admission;

/* Sentences, each to g_free and each given once. The caller makes and owns both arrays. */
typedef struct {
    GPtrArray *warnings; /* for the user: submit requirements that only warn */
    GPtrArray *faults;   /* for the server's log: a transform or a requirement that could not be evaluated */
} AdmissionNotes;

/* The configuration must outlive the result. NULL on error, with the file and the line. */
Admission *admission_new(const Config *config, GError **error);
void admission_free(Admission *admission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Admission, admission_free)

/* Transforms and judges a submission in place. `jobs` holds the ads whose parent is `cluster`; Owner, ClusterId and
 * ProcId are set. What the transforms do alike to every job goes into the cluster's ad. After an error, which refuses
 * the submission whole, the ads are of no further use. */
bool admission_admit(const Admission *admission, Ad *cluster, const GPtrArray *jobs, const AdmissionNotes *notes,
                     GError **error);

/* Judges an edit, the attributes of `edits`. Returns the job's new ad, which has the same parent and the same
 * state, and leaves `job` as it is. NULL if the edit is refused. */
Ad *admission_edit(const Admission *admission, const Ad *job, const Ad *edits, const AdmissionNotes *notes,
                   GError **error);

/* The same for an administrator's edit of another's job. No transform or requirement applies, and a job that is not
 * running can be charged to another submitter. */
Ad *admission_overrule(const Ad *job, const Ad *edits, GError **error);
