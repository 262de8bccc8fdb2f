/* A short list of ads that a command gathers for -json. */
#pragma once
#include "classad/ad.h"

/* An array that owns its ads. */
GPtrArray *records_new(void);

/* Adds an ad with that one string, and lends it out for more. */
Ad *records_add(GPtrArray *records, const char *name, const char *text);

void records_print_json(const GPtrArray *records);
