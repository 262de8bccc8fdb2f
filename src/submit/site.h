/* A site's transforms and submit requirements, as they apply to one job. For this folder only. */
#pragma once
#include "submit/admission.h"
#include "submit/rewrite.h"

bool site_has_transforms(const Admission *admission);

/* Passes a copy of a flat ad through every transform, and records the originals in it. NULL if the job is refused. */
Rewrite *site_transform(const Admission *admission, const Ad *whole, const AdmissionNotes *notes, GError **error);

/* Holds the job to every submit requirement. */
bool site_judge(const Admission *admission, const Ad *job, const AdmissionNotes *notes, GError **error);
