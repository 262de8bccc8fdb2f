/* The cell in which a fuzz target runs: a temporary folder, which is the current one. While a target runs, no command
 * starts, and no path outside that folder can be opened, listed or examined. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* Each target defines this. The bytes are followed by a NUL. It aborts if it finds a fault. */
void fuzz(const char *bytes, size_t length);

/* Runs fuzz in the cell. The name is libFuzzer's. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

void cell_write(const char *name, const char *bytes, size_t length);

/* Cuts the bytes at form feeds into the files `a`, `b` and `c`, so that one can name another. */
void cell_write_parts(const char *bytes, size_t length);

/* Aborts unless exactly one of the two holds: the call succeeded, or it says why not. Clears the error. */
void cell_check_outcome(bool succeeded, GError **error);
