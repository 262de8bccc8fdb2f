/* The only part of a system pool's server that stays root. It does two things when the server asks: it starts an
 * account's steward (server/steward.h), and it starts the worker for local jobs. It reads nothing else, opens no user's
 * file, and ends when the server does. */
#pragma once
#include "base/login.h"

/* For root, before any thread is started. Leaves the spawner behind as a child, and executes `kuntur server` as the
 * service account. Returns only on error. */
void spawner_install(const Login *service, GError **error);

/* For the server, at its start: takes up the connection that it was executed with, if any. */
void spawner_adopt(void);

/* Whether this process is a system pool's server. */
bool spawner_is_present(void);

/* Any thread may ask. Neither is answered, and a server that has lost its spawner exits. The steward gets a copy of the
 * socket, which is closed if it cannot start. */
void spawner_start_steward(const char *user, int socket);
void spawner_start_local_worker(void);

/* The name of the worker that runs the local and scheduler universes, whoever starts it. It is no part of the pool. */
const char *local_worker_name(void);
