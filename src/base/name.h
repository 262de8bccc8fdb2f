/* Interned names of attributes and macros. They compare without regard to case, and remember how they were spelt.
 * The table has no lock: only a process's main thread may use names.
 *
 * Users can make up names without end, so those that come from their text are counted: each ad and expression holds
 * its own, and a daemon drops the rest between two turns of its loop. To keep a name that was found in an ad for longer
 * than that ad, call name_keep. */
#pragma once
#include "base/error.h"

#include <stdint.h>

enum { NAME_COUNT_LIMIT = 1000000, NAME_BYTE_LIMIT = 64 << 20 };

typedef struct {
    uint32_t key;      /* the same for every spelling; never 0; small and dense */
    uint32_t spelling; /* private */
} Name;

/* The name lives as long as the process. */
Name name_intern(const char *text);
void name_keep(Name name);

/* The name lives until the next names_collect, and for as long as it is held. */
Name name_borrow(const char *text);
void name_hold(Name name);
void name_release(Name name);

const char *name_text(Name name);

static inline bool name_equal(Name a, Name b)
{
    return a.key == b.key;
}

/* Drops the names that nothing holds: those that came to that after a mark was taken, or with a mark of 0, all. */
unsigned names_mark(void);
void names_collect(unsigned mark);

/* Fails if the table is past a limit above and has grown since the last whole collection. */
bool names_check_room(GError **error);
