/* The server's and the worker's own log: time-stamped lines on standard error. Any thread may write. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* From now on, when the log has this many bytes its lines move to NAME.old; 0 for never. That holds for a file in the
 * pool's home that is open for appending, as `kuntur start` leaves it. Any other is for whoever redirected it. */
void log_limit(int64_t bytes);

void log_write(const char *level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_info(...) log_write("", __VA_ARGS__)
#define log_warning(...) log_write("warning: ", __VA_ARGS__)
