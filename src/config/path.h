/* The parts of a file name, as $F and its option letters select them. For this folder only. */
#pragma once
#include "config/call.h"

/* Whether the word is F followed by option letters. */
bool path_is_function(Span word);

/* `options` holds the letters after the F. */
bool path_wants_full(Span options);

/* A full path starts from `folder`, which may be relative to the current one, or empty. */
void path_append_parts(GString *out, const char *path, Span options, const char *folder);
