/* Fills a scratch folder from a flow, and remembers the inputs as they came, to tell later which the job has changed.
 */
#pragma once
#include "sandbox/flow.h"

#include <sys/stat.h>

typedef struct Unpacking Unpacking;

/* Borrows the path. */
Unpacking *unpacking_new(const char *scratch);
void unpacking_free(Unpacking *unpacking);

/* Creates the folder unless it exists. Returns whether a checkpoint came too. */
bool unpacking_receive(Unpacking *unpacking, Flow *flow);

/* Whether a file at the top of the folder is an input that is still as it came. A checkpoint's file is not. */
bool unpacking_is_untouched(const Unpacking *unpacking, const char *name, const struct stat *now);
