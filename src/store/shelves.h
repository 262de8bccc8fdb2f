/* Private to this folder: the index of the history by its jobs' tags (job/tag.h).
 *
 * Positions are grouped in shelves, and a row says that some job on a shelf has a tag. So most jobs that leave beside
 * their kin write nothing. Shelves are grouped in volumes, by which the rows are ordered first. So all writes fall on a
 * few pages, and what has been trimmed from the history is one range of rows. The sizes are part of the format. */
#pragma once
#include "store/database.h"

#define SHELF_SIZE 16
#define VOLUME_SIZE 16384
#define VOLUME_SHELVES (VOLUME_SIZE / SHELF_SIZE)

/* SQL that notes a tag of the job at a position. */
#define SHELVE_SQL(tag, position)                          \
    "INSERT OR IGNORE INTO history_tags VALUES (" position \
    " / " G_STRINGIFY(VOLUME_SIZE) ", " tag ", " position " / " G_STRINGIFY(SHELF_SIZE) ")"

/* Indexes all that is in the history. It reads ads. */
bool shelves_fill(sqlite3 *db, GError **error);
