/* Measures what jobs put in their scratch folders, and deletes it, however deep and whatever its permissions. It
 * follows no link and enters no other mount. Any thread may call these. Root works in a user's folder with that
 * user's rights, so nothing that the user moves there meanwhile comes to harm. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* The KiB on disk of all that can be read in the folder. */
int64_t scratch_measure(const char *path);

/* Deletes the folder and all in it. One that does not exist is no error. */
bool scratch_delete(const char *path, GError **error);

/* Like scratch_delete, but it may instead empty the folder and rename it, to serve another job: deleting a folder frees
 * a disk block, which can take longer than a short job. Sets *spare to the new path, for the caller to free, or NULL.
 */
bool scratch_retire(const char *path, char **spare, GError **error);

/* Deletes each scratch folder in the folder. After an error it still deletes what it can. */
bool scratch_empty(const char *path, GError **error);
