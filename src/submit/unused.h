/* Names in a description that nothing reads. Most are misspelt commands, which would otherwise pass for macros. */
#pragma once
#include "config/macro.h"

/* Adds a sentence (to g_free) for each macro that has a value and was never used. */
void unused_report(const MacroTable *macros, GPtrArray *warnings);

/* "; did you mean COMMAND?" if at most `edits` letters part the name from one, else "". The caller frees it. */
char *unused_suggestion(const char *name, size_t edits);
