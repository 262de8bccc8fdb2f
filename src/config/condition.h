/* The if, elif, else and endif lines of one file. For this folder only. */
#pragma once
#include "config/macro.h"

/* The `if`s that are open, outermost first. */
typedef struct Conditions Conditions;

Conditions *conditions_new(void);
void conditions_free(Conditions *conditions);

/* Whether the lines at this point are to be obeyed. */
bool conditions_hold(const Conditions *conditions);

bool conditions_is_keyword(const char *word);

/* Obeys a line that starts with one of the keywords. The caller adds the origin to an error. */
bool conditions_step(Conditions *conditions, const MacroTable *table, const char *keyword, const char *rest,
                     const Origin *origin, GError **error);

/* Fails, with the origin of the `if`, if one is still open, and closes it. */
bool conditions_end(Conditions *conditions, GError **error);

/* true, yes and t, or false, no and f, in any case. */
bool truth_parse(const char *word, bool *truth);
