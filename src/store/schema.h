/* Private to this folder: the store's tables and their version. */
#pragma once
#include "store/database.h"

/* Makes an empty file a store, or migrates an older store. Leaves a newer store, or another program's, untouched. */
bool schema_update(sqlite3 *db, GError **error);
