/* An ad from the JSON object that -json prints for it. */
#pragma once
#include "classad/ad.h"

#include <jansson.h>

/* A new ad, without the attributes that are null or do not parse. */
Ad *ad_of_json(json_t *object);
