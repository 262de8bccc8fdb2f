/* Private to this folder. */
#pragma once
#include "store/database.h"
#include "store/store.h"

sqlite3 *store_database(const Store *store);
