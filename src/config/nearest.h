/* Finds the name that a misspelt one was meant to be. */
#pragma once
#include <glib.h>

/* Start with the written name alone, offer it each candidate, and then take the hint. */
typedef struct {
    const char *written;
    char *best; /* NULL while no candidate is near enough */
    size_t edits;
} Nearest;

void nearest_clear(Nearest *nearest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Nearest, nearest_clear)

/* Keeps a copy of the candidate if it is the nearest so far, and at most `most_edits` away. An edit adds, drops or
 * replaces a character, or swaps two neighbours; case does not count. */
void nearest_offer(Nearest *nearest, const char *candidate, size_t most_edits);

/* "; did you mean NAME?", or "". The caller frees it. */
char *nearest_hint(const Nearest *nearest);
