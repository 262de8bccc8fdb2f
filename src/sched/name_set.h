/* A set of attribute names that can be emptied and filled again without allocating. */
#pragma once
#include "base/name.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GArray *names;  /* of Name, in the order added */
    GArray *member; /* of bool, by a name's key */
} NameSet;

void name_set_init(NameSet *set);
void name_set_clear(NameSet *set);
void name_set_empty(NameSet *set);
void name_set_add(NameSet *set, Name name);
bool name_set_has(const NameSet *set, Name name);

/* Returns whether the set grew. */
bool name_set_add_all(NameSet *set, const NameSet *more);

static inline Name name_set_at(const NameSet *set, guint index)
{
    return g_array_index(set->names, Name, index);
}
