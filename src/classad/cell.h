/* Memory for the small pieces of ads; private to this folder. A queued job is five pieces of 16 to 48 bytes, to which
 * malloc would add three fifths. Cells have no header, so their owner must remember the size. Freed ones serve later
 * pieces of that size, and do not go back to the system. Like ads, they are for one thread at a time. */
#pragma once
#include <stddef.h>

/* Aligned for a pointer. Any size will do; NULL stands for 0 bytes. */
void *cell_new(size_t size);
void *cell_resize(void *cell, size_t size, size_t new_size);
void cell_free(void *cell, size_t size);
