/* HTCondor's settings that have no effect on Kuntur, and why. For this folder only. */
#pragma once
#include <stdbool.h>

/* NULL if the name is not known as one of them. With `by_pattern`, it may be one of a whole kind, such as SEC_*; a
 * misspelling of one of Kuntur's settings can be that too. */
const char *foreign_reason(const char *name, bool by_pattern);
