/* The attributes of a job that are not for everyone to change. */
#pragma once
#include "base/name.h"

typedef enum {
    GUARD_NONE,
    GUARD_IDENTITY,  /* the server gives it, once */
    GUARD_KIND,      /* it is settled at submission */
    GUARD_STATE,     /* the server keeps the job's state or history in it */
    GUARD_SUBMITTER, /* it says whom the job is charged to */
    GUARD_CLAIM,     /* a request or a limit, on the strength of which a run was started */
} Guard;

Guard guard_of(Name attribute);
