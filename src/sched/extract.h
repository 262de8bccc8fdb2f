/* An extract is an ad without a parent that holds a few of another's attributes. Those that are equal can be shared. */
#pragma once
#include "classad/ad.h"

bool extracts_equal(const Ad *extract, const Ad *other);
guint extract_hash(const Ad *extract);
