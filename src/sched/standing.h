/* How each submitter's priority came about, what it gives them now, and how it will move. */
#pragma once
#include "sched/sched.h"

/* A new array that owns an ad for each, as docs/answers.md lists it. */
GPtrArray *sched_describe_standings(Sched *sched);
