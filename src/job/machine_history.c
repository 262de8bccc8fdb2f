#include "job/machine_history.h"
#include "classad/eval.h"

static Name history_name(const char *attribute, int64_t age)
{
    g_autofree char *name = g_strdup_printf("MachineAttr%s%" G_GINT64_FORMAT, attribute, age);

    return name_borrow(name);
}

static void record_attribute(Ad *job, const Ad *slot, const char *attribute, int64_t length)
{
    const Expr *expr = ad_lookup(slot, name_borrow(attribute));
    g_auto(Value) value = expr ? expr_eval(expr, slot, job, NULL) : UNDEFINED_VALUE;
    int64_t kept = 0;

    while (kept < length - 1 && ad_lookup(job, history_name(attribute, kept)))
        kept++;
    for (; kept > 0; kept--)
        ad_set(job, history_name(attribute, kept), expr_ref(ad_lookup(job, history_name(attribute, kept - 1))));
    ad_set(job, history_name(attribute, 0), expr_new_value(&value));
}

void job_record_machine(Ad *job, const Ad *slot, const char *const *names, int history_length)
{
    const char *own = ad_get_string(job, name_intern("JobMachineAttrs"), "");

    if (!*own && !*names)
        return;

    int64_t length = MAX(history_length, ad_get_int(job, name_intern("JobMachineAttrsHistoryLength"), 0));
    g_autofree char *given = g_strjoinv(" ", (GStrv)names);
    g_autofree char *list = g_strjoin(" ", given, own, NULL);
    g_auto(GStrv) attributes = g_strsplit_set(list, ", \t", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (char **attribute = attributes; length > 0 && *attribute && g_hash_table_size(seen) < MACHINE_HISTORY_LIMIT;
         attribute++) {
        if (**attribute && g_hash_table_add(seen, GUINT_TO_POINTER(name_borrow(*attribute).key)))
            record_attribute(job, slot, *attribute, MIN(length, MACHINE_HISTORY_LIMIT));
    }
}
