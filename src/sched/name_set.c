#include "sched/name_set.h"

void name_set_init(NameSet *set)
{
    set->names = g_array_new(FALSE, FALSE, sizeof(Name));
    set->member = g_array_new(FALSE, TRUE, sizeof(bool));
}

void name_set_clear(NameSet *set)
{
    g_array_unref(set->names);
    g_array_unref(set->member);
}

void name_set_empty(NameSet *set)
{
    for (guint i = 0; i < set->names->len; i++)
        g_array_index(set->member, bool, name_set_at(set, i).key) = false;
    g_array_set_size(set->names, 0);
}

bool name_set_has(const NameSet *set, Name name)
{
    return name.key < set->member->len && g_array_index(set->member, bool, name.key);
}

void name_set_add(NameSet *set, Name name)
{
    if (name_set_has(set, name))
        return;
    if (name.key >= set->member->len)
        g_array_set_size(set->member, name.key + 1);
    g_array_index(set->member, bool, name.key) = true;
    g_array_append_val(set->names, name);
}

bool name_set_add_all(NameSet *set, const NameSet *more)
{
    guint before = set->names->len;

    for (guint i = 0; i < more->names->len; i++)
        name_set_add(set, name_set_at(more, i));
    return set->names->len > before;
}
