/* Lengths of time as people type them: 90s, 10m, 4h, 7d, or several parts, as in 1h30m. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* At most a hundred years. A number without a unit is refused, since Slurm would read minutes and HTCondor seconds. */
bool duration_parse(const char *text, int64_t *seconds, GError **error);

/* Text that reads back the same, with the largest units first. The caller frees it. */
char *duration_format(int64_t seconds);

/* The same with the two largest units alone. */
char *duration_format_roughly(double seconds);
