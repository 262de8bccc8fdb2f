/* Absolute paths, shortened for a table as condor_watch_q does it. */
#pragma once
#include <stdbool.h>

/* The shortest of the path itself and its forms that begin with ~/ and ./, for the caller to free. With `abbreviate`,
 * each folder's name is cut to one character more than it shares with all its neighbours. */
char *short_path(const char *path, bool abbreviate);
