/* A copy of a store as of one commit, made while its server goes on writing. */
#pragma once
#include "base/error.h"

/* The copy is private to its owner, and replaces `target` only once it is whole and on disk. */
bool store_backup(const char *path, const char *target, GError **error);
