#include "submit/originals.h"
#include "classad/eval.h"
#include "classad/inspect.h"
#include "submit/guarded.h"

Name originals_name(void)
{
    return name_intern("KunturOriginals");
}

static bool is_same(const Expr *a, const Expr *b)
{
    return a == b || (a && b && expr_equal(a, b));
}

static bool has_type(const Expr *expr, ValueType type)
{
    Value value;

    return expr_as_literal(expr, &value) && value.type == type;
}

GArray *ads_differences(const Ad *before, const Ad *after)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(Name));

    for (size_t i = 0; i < ad_size(after); i++) {
        const Attribute *attribute = ad_attribute(after, i);
        if (!is_same(attribute->expr, ad_lookup(before, attribute->name)))
            g_array_append_val(names, attribute->name);
    }
    for (size_t i = 0; i < ad_size(before); i++) {
        if (!ad_lookup(after, ad_attribute(before, i)->name))
            g_array_append_val(names, ad_attribute(before, i)->name);
    }
    return names;
}

void ad_take_attribute(Ad *ad, const Ad *source, Name name)
{
    const Expr *expr = ad_lookup(source, name);

    if (expr)
        ad_set(ad, name, expr_ref(expr));
    else
        ad_remove(ad, name);
}

Ad *job_whole_ad(const Ad *job, const Ad *cluster)
{
    Ad *whole = cluster ? ad_flatten(cluster) : ad_new(NULL);

    ad_update(whole, job);
    for (size_t i = 0; i < ad_size(job); i++) {
        const Attribute *own = ad_attribute(job, i);
        if (has_type(own->expr, VALUE_UNDEFINED) && ad_lookup(cluster, own->name))
            ad_remove(whole, own->name);
    }
    return whole;
}

static Expr *ref_or_undefined(const Expr *expr)
{
    return expr ? expr_ref(expr) : expr_new_value(&UNDEFINED_VALUE);
}

Ad *job_own_ad(const Ad *whole, const Ad *cluster)
{
    if (!cluster)
        return ad_flatten(whole);

    g_autoptr(GArray) names = ads_differences(cluster, whole);
    Ad *own = ad_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        Name name = g_array_index(names, Name, i);
        ad_set(own, name, ref_or_undefined(ad_lookup(whole, name)));
    }
    return own;
}

static bool nest(Ad *outer, Name name, const Ad *inner)
{
    ad_set(outer, name, expr_new_value(&(Value){.type = VALUE_AD, .ad = inner}));
    return !has_type(ad_lookup(outer, name), VALUE_ERROR);
}

bool originals_record(const Ad *before, Ad *after, GError **error)
{
    g_autoptr(GArray) names = ads_differences(before, after);
    g_autoptr(Ad) originals = ad_new(NULL);
    g_autoptr(Ad) results = ad_new(NULL);
    g_autoptr(Ad) record = ad_new(NULL);

    for (guint i = 0; i < names->len; i++) {
        Name name = g_array_index(names, Name, i);
        if (guard_of(name) == GUARD_STATE)
            continue;
        ad_take_attribute(originals, before, name);
        ad_set(results, name, ref_or_undefined(ad_lookup(after, name)));
    }
    if (!ad_size(results) || (nest(record, name_intern("Before"), originals) &&
                              nest(record, name_intern("After"), results) && nest(after, originals_name(), record)))
        return true;
    return fail(error, "the job's expressions are too large or too deep for the site's transforms; simplify them");
}

static Value nested(const Value *outer, const char *name)
{
    return outer->type == VALUE_AD ? ad_eval(outer->ad, name_intern(name)) : UNDEFINED_VALUE;
}

void originals_restore(Ad *whole)
{
    g_auto(Value) record = ad_eval(whole, originals_name());
    g_auto(Value) originals = nested(&record, "Before");
    g_auto(Value) results = nested(&record, "After");

    for (size_t i = 0; originals.type == VALUE_AD && results.type == VALUE_AD && i < ad_size(results.ad); i++) {
        const Attribute *result = ad_attribute(results.ad, i);
        g_autoptr(Expr) present = ref_or_undefined(ad_lookup(whole, result->name));
        if (is_same(present, result->expr))
            ad_take_attribute(whole, originals.ad, result->name);
    }
    ad_remove(whole, originals_name());
}
