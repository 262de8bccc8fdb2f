/* A job's environment is where people keep their secrets, so only its owner and the administrators may read it. Every
 * user may read a reason, such as HoldReason. So no reason is made from the environment: an expression that gives one
 * is evaluated with the environment masked, and a message about a faulty environment does not quote it. */
#pragma once
#include "classad/ad.h"

/* Whether the attribute is the environment, or can hold a copy of it. */
bool secrets_include(Name attribute);

/* Takes those out of the ad's own attributes. */
void secrets_remove(Ad *ad);

/* A new ad that is the job but for those, which are undefined. */
Ad *secrets_mask(const Ad *job);
