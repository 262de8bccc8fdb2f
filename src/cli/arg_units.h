/* A flag's value that has a unit. An error names the flag. */
#pragma once
#include "cli/args.h"

/* Above zero, such as 500M, 1.5GB or 2GiB; a bare number is in MiB. */
bool arg_mebibytes(const Arg *arg, int64_t *size, GError **error);

/* As base/duration.h has them. */
bool arg_seconds(const Arg *arg, int64_t *seconds, GError **error);
