/* An event in the text form. Private to this folder. */
#pragma once
#include "eventlog/details.h"

/* Appends the lines between a record's time stamp and its last line. */
void prose_append(GString *out, const Occasion *occasion);
