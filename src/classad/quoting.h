/* Words in the quoted syntax of a job's Arguments and Environment: blanks part them, '...' groups, and '' within a
 * group is one quote. */
#pragma once
#include "base/error.h"

/* NULL on error. */
GStrv quoting_split(const char *text, GError **error);

/* Appends a word as HTCondor writes it, after a blank unless it is the first. */
void quoting_append(GString *out, const char *word);
