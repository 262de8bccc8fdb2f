/* An event as the ad that the XML and JSON forms hold. Private to this folder. */
#pragma once
#include "eventlog/details.h"

Ad *event_ad_new(const Occasion *occasion, const char *time_stamp);
