/* Private to this folder: a database file that takes its name only when it is whole and on disk. */
#pragma once
#include "base/error.h"

/* Fills the empty file at `draft`, and leaves no connection open on it. */
typedef bool DraftWriter(const char *draft, void *data, GError **error);

/* The file is private to its owner, since jobs' ads hold environments. SQLite gives its other files the same mode. */
bool database_draft(const char *path, DraftWriter *fill, void *data, GError **error);
