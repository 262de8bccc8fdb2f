/* A log file of its own for each test. */
#pragma once
#include <glib.h>

/* Adds a test that starts without the file and leaves nothing behind. */
void scratch_add_test(const char *name, GTestFunc test);

const char *scratch_path(void);

/* `mode` is fopen's. */
void scratch_write(const char *mode, const char *bytes, size_t length);
void scratch_append(const char *text);
char *scratch_read(void);
