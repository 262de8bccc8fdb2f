/* A pool's home: the folder that holds its store, its socket, its locks and its logs. */
#pragma once
#include "base/error.h"

/* KUNTUR_HOME made absolute; else the system pool's, if its server runs; else $XDG_STATE_HOME/kuntur/<host>. */
const char *home_directory(void);

/* The path of a file in the home. The caller frees it. */
char *home_file(const char *name);

/* The folder of the named worker, which holds its locks; with NULL, the folder of those folders. The caller frees it.
 */
char *home_worker_directory(const char *name);

/* In a system pool, the folder of what is kept for a user's jobs. With NULL, the folder of those folders. The caller
 * frees it. */
char *home_user_directory(const char *user);

/* Whether it is a system pool's. */
bool home_is_shared(void);

/* Creates the home, private to its owner, unless it exists. */
bool home_create(GError **error);

#define HOME_OF_SYSTEM_POOL "/var/lib/kuntur"
#define HOME_SYSTEM_MARK "system-pool"
#define HOME_SERVER_LOCK "server.lock"
#define HOME_WORKER_LOCK "worker.lock" /* in the worker's folder */
