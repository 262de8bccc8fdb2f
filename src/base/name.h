/* Interned names of attributes and macros. They compare without regard to case, and remember how they were spelt.
 * A name lives as long as the process. The table has no lock: only a process's main thread may use names. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t key;      /* the same for every spelling; never 0; small and dense */
    uint32_t spelling; /* private */
} Name;

Name name_intern(const char *text);
const char *name_text(Name name);

static inline bool name_equal(Name a, Name b)
{
    return a.key == b.key;
}
