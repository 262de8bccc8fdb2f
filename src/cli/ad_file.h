/* Ads from a file in the -long form: `Name = value` lines, with a blank line or, as in HTCondor's history files, a line
 * that begins with *** after each ad. */
#pragma once
#include "cli/sieve.h"

/* Stops reading once the sieve is full. The path "-" is standard input. */
bool ad_file_read(const char *path, bool backwards, Sieve *sieve, GError **error);
