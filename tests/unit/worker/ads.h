/* Ads from text, for tests. */
#pragma once
#include "classad/eval.h"

/* From `Name = expression` lines. */
Ad *ad_of_lines(const char *text);
