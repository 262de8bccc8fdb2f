/* Finds what a configuration sets in vain. A macro has an effect if it is one of Kuntur's settings, or if a setting, a
 * condition or an include reads it, however indirectly. A member of a family must also be in the family's list. */
#pragma once
#include "config/config.h"

/* Adds a sentence to `misspellings` for each macro that was meant to be a setting, and one to `warnings` for any other
 * without effect and for each name that is referred to and not set. The arrays may be the same. Another reader's
 * settings are left for that reader to judge. */
void audit_macros(const MacroTable *table, Reader reader, GPtrArray *misspellings, GPtrArray *warnings);

/* Marks as used all that the settings refer to. */
void audit_mark_references(const MacroTable *table, Reader reader);
