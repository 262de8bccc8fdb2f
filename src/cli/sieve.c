#include "cli/sieve.h"
#include "classad/eval.h"

#include <math.h>

static bool is_named(const GArray *ids, const Ad *ad)
{
    for (guint i = 0; ids && i < ids->len; i++) {
        if (job_id_selects(g_array_index(ids, JobId, i), job_id_of(ad)))
            return true;
    }
    return !ids || !ids->len;
}

void sieve_add(const Ad *ad, void *data)
{
    Sieve *sieve = data;
    const Expr *constraint = sieve->selection.constraint;

    if (sieve->is_full || (sieve->until && expr_holds(sieve->until, ad, NULL, NULL))) {
        sieve->is_full = true;
        return;
    }
    if (is_named(sieve->selection.ids, ad) && (!constraint || expr_holds(constraint, ad, NULL, NULL)))
        g_ptr_array_add(sieve->passed, ad_ref(ad));
    sieve->is_full = ++sieve->scanned == sieve->scan_limit || (sieve->limit && sieve->passed->len == sieve->limit);
}

typedef struct {
    Ad *ad;
    Value key;
} Keyed;

static int compare_keyed(const void *first, const void *second)
{
    const Value *a = &((const Keyed *)first)->key;
    const Value *b = &((const Keyed *)second)->key;
    double one, other;
    bool a_is_number = value_to_real(a, &one) && !isnan(one);
    bool b_is_number = value_to_real(b, &other) && !isnan(other);

    if (a_is_number && b_is_number)
        return (one > other) - (one < other);
    if (a_is_number || b_is_number)
        return b_is_number - a_is_number;
    if (a->type == VALUE_STRING && b->type == VALUE_STRING)
        return strverscmp(a->string, b->string);
    return (b->type == VALUE_STRING) - (a->type == VALUE_STRING);
}

static void sort_by(GPtrArray *ads, const Expr *key)
{
    g_autoptr(GArray) keyed = g_array_sized_new(FALSE, FALSE, sizeof(Keyed), ads->len);

    for (guint i = 0; i < ads->len; i++)
        g_array_append_vals(keyed, &(Keyed){ads->pdata[i], expr_eval(key, ads->pdata[i], NULL, NULL)}, 1);
    g_array_sort(keyed, compare_keyed);
    for (guint i = 0; i < ads->len; i++) {
        ads->pdata[i] = g_array_index(keyed, Keyed, i).ad;
        value_clear(&g_array_index(keyed, Keyed, i).key);
    }
}

/* GLib's sort is stable, so each pass keeps the order of the lesser keys. */
void sieve_sort(Sieve *sieve, const GPtrArray *keys)
{
    for (guint i = keys->len; i; i--)
        sort_by(sieve->passed, keys->pdata[i - 1]);
}
