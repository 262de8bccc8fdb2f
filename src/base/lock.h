/* Lock files that say which process runs a service. The kernel drops a lock when its process ends, so none goes
 * stale. They are POSIX record locks: a child does not inherit one, and its holder must not open the file again. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

/* Takes the lock for as long as the returned descriptor stays open. Returns -1 on failure, with *holder set to the
 * process that has the lock if that is the cause, else to 0. */
int lock_take(const char *path, pid_t *holder, GError **error);

/* The same, but waits until the lock is free. */
int lock_await(const char *path, GError **error);

/* The process that has the lock; 0 if none has. */
pid_t lock_holder(const char *path);
