/* The sentences of `userprio --explain`. */
#pragma once
#include "classad/ad.h"

/* For an ad of sched/standing.h. */
void priority_story_print(const Ad *standing);
