/* Finds out whether the cgroup that this process runs in has been delegated to it, and if so makes room there for jobs.
 *
 * Being able to write to a cgroup is not enough: root can write to all, and a user to all that their systemd manages.
 * The kernel gives controllers only to the children of a cgroup that has no process of its own, so the layout is
 *
 *     <delegated>/kuntur.daemons      this program's processes
 *     <delegated>/<name>/<a job>      for each worker
 */
#pragma once
#include "base/error.h"

/* The path of the cgroup that the caller was started in, for it to free. NULL on error. */
char *delegation_locate(GError **error);

/* Creates the cgroup `name` in that one, with the memory and cpu controllers for its children as far as they can be
 * had. Returns its path, for the caller to free; NULL, with nothing changed, if `own` is not delegated. */
char *delegation_take(const char *own, const char *name, GError **error);
