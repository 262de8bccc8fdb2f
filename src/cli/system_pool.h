/* The system pool: what --system does for the commands that start and stop a pool.
 *
 * Its home is root's. The service account's group may create files there, but the folder is sticky, so the server
 * cannot replace what root's processes open. Everyone else may only pass through, to the socket. */
#pragma once
#include "base/login.h"
#include "cli/args.h"

enum { FLAG_SYSTEM = 900 };

extern const Flag system_pool_flags[];

/* Makes the system pool's home and configuration the defaults, here and in children. It must come before either is
 * used, and fails for anyone but root. */
bool system_pool_choose(GError **error);

/* Whether root has set KUNTUR_HOME to the system pool's own place, which is as good as the flag. */
bool system_pool_is_implied(void);

/* For a command that has no other argument: chooses the system pool if the flag is given or implied. */
bool system_pool_read_flag(Args *args, bool *is_chosen, GError **error);

/* Creates the home or checks it, and returns the service account. NULL on error. */
Login *system_pool_prepare(GError **error);

/* Fails if the home is a system pool's: for a command that was not given the flag. */
bool system_pool_keep_out(const char *command, GError **error);
