#include "sched/extract.h"

bool extracts_equal(const Ad *extract, const Ad *other)
{
    if (ad_size(extract) != ad_size(other))
        return false;
    for (size_t i = 0; i < ad_size(extract); i++) {
        const Attribute *attribute = ad_attribute(extract, i);
        const Expr *expr = ad_lookup(other, attribute->name);
        if (!expr || !expr_equal(expr, attribute->expr))
            return false;
    }
    return true;
}

/* A sum, because attributes come in no particular order. */
guint extract_hash(const Ad *extract)
{
    guint hash = 0;

    for (size_t i = 0; i < ad_size(extract); i++) {
        const Attribute *attribute = ad_attribute(extract, i);
        guint term = (expr_hash(attribute->expr) + attribute->name.key * 0x9e3779b1U) * 0x85ebca6bU;
        hash += term ^ (term >> 15);
    }
    return hash;
}
