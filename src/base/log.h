/* The server's and the worker's own log: time-stamped lines on standard error. Any thread may write. */
#pragma once
#include <glib.h>

void log_write(const char *level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_info(...) log_write("", __VA_ARGS__)
#define log_warning(...) log_write("warning: ", __VA_ARGS__)
