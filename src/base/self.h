/* This program, run again as another of its commands. */
#pragma once
#include "base/error.h"

/* The program's path. The caller frees it. NULL on error. */
char *self_path(GError **error);

/* Starts `kuntur WORDS...` as a child that the caller reaps. `environment` and `prepare`, which runs in the child
 * before the program does, may be NULL, and the descriptors -1 to share the caller's. Returns 0 on error. */
GPid self_spawn(const char *const *words, char **environment, GSpawnChildSetupFunc prepare, int output, int errors,
                GError **error);
