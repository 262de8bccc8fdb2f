/* What transforms did to a job, kept in its ad so that it can be undone:
 *
 *     KunturOriginals = [ Before = [ Requirements = A ]; After = [ Requirements = A && B; Routed = true ] ]
 *
 * All ads here are flat: they have no parent, and a missing attribute is truly missing. */
#pragma once
#include "classad/ad.h"

Name originals_name(void);

/* The names, in an array of Name, under which two ads differ. */
GArray *ads_differences(const Ad *before, const Ad *after);

/* Gives the ad the source's attribute, or removes its own if the source has none. */
void ad_take_attribute(Ad *ad, const Ad *source, Name name);

/* A flat ad of the job's own attributes over the cluster's, without those that the job masks with `undefined`. */
Ad *job_whole_ad(const Ad *job, const Ad *cluster);

/* The reverse: what a job must hold for itself to look like `whole`. The result has no parent. */
Ad *job_own_ad(const Ad *whole, const Ad *cluster);

/* Records in `after` how it came from `before`, the job's state apart. */
bool originals_record(const Ad *before, Ad *after, GError **error);

/* Undoes what was recorded. An attribute that has been changed since, as a request is for a retry, stays. */
void originals_restore(Ad *whole);
