/* Private to this folder: the store as a file. A new one appears whole or not at all, so an empty file is damage. */
#pragma once
#include "store/database.h"

/* Opens the store for writing, creating it if there is none. One that is damaged, newer or not a store at all is
 * refused, and nothing is written to it. NULL on error. */
sqlite3 *store_file_open(const char *path, GError **error);
