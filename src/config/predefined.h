/* The macros that exist before any file is read: the settings' defaults, and facts about the host and the process. */
#pragma once
#include "config/macro.h"

extern const Origin default_origin;

/* `subsystem` is the value of $(SUBSYSTEM). */
void predefine(MacroTable *table, const char *subsystem);

/* Adds $(CONFIG_ROOT), the folder of the main file. */
void predefine_root(MacroTable *table, const char *path);

/* Whether the macro still has the value that these functions gave it. */
bool is_predefined(const Macro *macro);
