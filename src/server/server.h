/* The server: keeps the queue of the pool in KUNTUR_HOME and hands its jobs to workers. */
#pragma once
#include "config/config.h"

/* Takes over the configuration, and reads it again on SIGHUP. Runs until SIGTERM or SIGINT, and leaves jobs running.
 * `on_ready` is called once it answers requests. */
bool server_run(Config *config, void (*on_ready)(void), GError **error);
