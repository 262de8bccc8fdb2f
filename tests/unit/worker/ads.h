/* Ads and terms from text, for tests. */
#pragma once
#include "classad/eval.h"
#include "worker/terms.h"

/* From `Name = expression` lines. */
Ad *ad_of_lines(const char *text);

/* From a configuration that must load, for a machine called node1. NULL on error. */
Terms *terms_of_text(const char *text, GError **error);
