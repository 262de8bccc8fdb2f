/* Reads files and folders into a flow. A link to a file is sent as that file. A link to a folder is a setback, as in
 * HTCondor, so no walk can go round in a circle; with a slash after it, it is followed. */
#pragma once
#include "sandbox/flow.h"

/* Sends a file, or a folder with all in it, under the name. With an empty name, a folder's contents alone. */
void send_tree(Flow *flow, const char *path, const char *name);

/* Sends a file with more bits in its mode. */
void send_file(Flow *flow, const char *path, const char *name, unsigned added_mode);

/* Sends what a file has after the offset, or all of it if it has shrunk. Returns the offset reached. */
int64_t send_tail(Flow *flow, const char *path, const char *name, int64_t offset);

/* The names in a folder, sorted. The caller frees the array, which is empty after a setback. */
GPtrArray *send_list_folder(Flow *flow, const char *path);
