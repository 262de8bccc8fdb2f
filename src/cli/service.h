/* What `kuntur server` and `kuntur worker` share, and how `kuntur start` runs them in the background. */
#pragma once
#include "base/error.h"

/* Tells `kuntur start`, if that is who started this process, that it is ready. */
void service_announce_ready(void);

/* The same, and tells systemd too, if this process is a unit of Type=notify. */
void service_announce_listening(void);

/* Runs `kuntur COMMAND [FLAG]` detached, with its output in COMMAND.log in the home, and returns when it is ready. Its
 * warnings are repeated on standard error; if it ends instead, its last words are the error. */
bool service_start(const char *command, const char *flag, GError **error);

/* Sends SIGTERM to the holder of each lock, and returns when all have ended. Adds their number to *stopped. */
bool service_stop(const char *const *locks, int *stopped, GError **error);
