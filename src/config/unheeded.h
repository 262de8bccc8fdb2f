/* Finds what a configuration sets in vain. A macro has an effect if it is one of Kuntur's settings, or if a setting,
 * a condition or an include reads it, however indirectly. So no list of HTCondor's names has to be kept, and a
 * misspelt name is caught too. */
#pragma once
#include "config/config.h"
#include "config/macro.h"

/* Adds a sentence for each macro without effect. Another reader's settings are left for that reader to judge. */
void unheeded_report(const MacroTable *table, Reader reader, GPtrArray *warnings);
