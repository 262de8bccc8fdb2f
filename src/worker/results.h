/* The reports that a stopping worker could not deliver, kept in a file for its next start. The file holds them as the
 * frames that the server would have got. A failure is logged and costs only that the jobs run again. */
#pragma once
#include "wire/message.h"

/* Writes an array of Message, unless it is empty. */
void results_save(const char *path, const GPtrArray *messages);

/* Reads and deletes the file. The caller frees the array, which owns its messages. */
GPtrArray *results_take(const char *path);
