/* HTCondor's configuration templates, which `use CATEGORY : NAME` calls up. For this folder only. */
#pragma once
#include "config/macro.h"

/* `name` is CATEGORY or CATEGORY:NAME. */
bool template_exists(const char *name);

/* Applies each template of the list that means something to Kuntur, adds a sentence to `warnings` for each of
 * HTCondor's others, and fails for one that does not exist. */
bool template_use(MacroTable *table, const char *category, const char *list, const Origin *origin, GPtrArray *warnings,
                  GError **error);
