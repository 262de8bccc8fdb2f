/* This program: where it is installed, and how it is run again as another of its commands. */
#pragma once
#include "base/error.h"

/* The program's path, which after an upgrade leads to the new version. The caller frees it. NULL on error. */
char *self_path(GError **error);

/* Whether `path`, which may be NULL, leads through any links to self_path(). */
bool self_is_at(const char *path);

/* The folder of the condor_* links to this program, in a build folder or in an installed tree, wherever that has been
 * moved. The caller frees it. NULL on error. */
char *self_links(GError **error);

/* Starts `kuntur WORDS...` as a child that the caller reaps. It is this very version, even after an upgrade.
 * `environment` and `prepare`, which runs in the child before the program does, may be NULL, and the descriptors -1 to
 * share the caller's. Returns 0 on error. */
GPid self_spawn(const char *const *words, char **environment, GSpawnChildSetupFunc prepare, int output, int errors,
                GError **error);
