/* Private to this folder: the store's tables and their version. */
#pragma once
#include "store/database.h"

/* Refuses a newer store, and another program's database. It writes nothing. */
bool schema_check(sqlite3 *db, GError **error);

/* Makes an empty database a store, or brings an older store up to date, one transaction a step. */
bool schema_migrate(sqlite3 *db, GError **error);
