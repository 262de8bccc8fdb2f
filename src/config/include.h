/* What an `include` line or a local configuration source brings in. For this folder only. */
#pragma once
#include "base/error.h"

typedef struct {
    char *text;   /* NULL if there was nothing to read and `ifexist` allowed that */
    char *source; /* its name in messages */
} Included;

void included_clear(Included *included);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Included, included_clear)

/* `options` is what stands before the colon: [ifexist] [command [into CACHE]]. `target` is a file, or a command if the
 * options say so or it ends in a bar. Both are expanded. */
bool include_read(const char *options, const char *target, Included *included, GError **error);
