#include "sched/fault.h"

#include <math.h>

struct Faults {
    GHashTable *noted; /* a set of settings */
    GQueue untold;
};

Faults *faults_new(void)
{
    Faults *faults = g_new0(Faults, 1);

    faults->noted = g_hash_table_new(g_str_hash, g_str_equal);
    return faults;
}

void faults_free(Faults *faults)
{
    g_queue_clear_full(&faults->untold, g_free);
    g_hash_table_unref(faults->noted);
    g_free(faults);
}

void faults_note(Faults *faults, const char *setting, const char *subject, const char *outcome)
{
    if (g_hash_table_add(faults->noted, (char *)setting))
        g_queue_push_tail(&faults->untold,
                          g_strdup_printf("%s evaluates to an error for %s, so %s", setting, subject, outcome));
}

char *faults_take(Faults *faults)
{
    return g_queue_pop_head(&faults->untold);
}

void faults_forget(Faults *faults)
{
    g_hash_table_remove_all(faults->noted);
}

bool value_is_faulty(const Value *value)
{
    double number;

    return value->type != VALUE_UNDEFINED && (!value_to_real(value, &number) || isnan(number));
}
