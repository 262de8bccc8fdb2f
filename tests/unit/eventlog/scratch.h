/* A log file in the folder that GLib gives each test under G_TEST_OPTION_ISOLATE_DIRS. */
#pragma once
#include <glib.h>

/* The path, borrowed until the next call. The file does not exist at first. */
const char *scratch_path(void);

/* `mode` is fopen's. */
void scratch_write(const char *mode, const char *bytes, size_t length);
void scratch_append(const char *text);
char *scratch_read(void);
