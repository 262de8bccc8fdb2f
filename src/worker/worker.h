/* A worker: offers one machine to the server of KUNTUR_HOME and runs the jobs that it is given. */
#pragma once
#include "config/config.h"

/* Runs until SIGTERM or SIGINT, then gives its jobs back. On SIGHUP it loads the configuration again. `name` is the
 * machine's, or NULL for the host's. `on_ready` is called once, when a server has first taken the machine in. */
bool worker_run(const Config *config, const char *name, void (*on_ready)(void), GError **error);
