/* The paths that shell patterns match, found by a walk that always ends. */
#pragma once
#include "base/error.h"

typedef enum { PATHS_FILES = 1 << 0, PATHS_FOLDERS = 1 << 1, PATHS_ANY = PATHS_FILES | PATHS_FOLDERS } PathKinds;

/* What the walk may read for all the patterns together. Links can lead it round in circles. */
typedef struct {
    int folders;
    int names; /* in those folders, whether or not they match */
} Walk;

/* Appends the paths, each to g_free. One that several patterns match counts once, and a folder's ends in a slash. */
bool patterns_match(const GPtrArray *patterns, PathKinds kinds, Walk limit, GPtrArray *paths, GError **error);
