#include "sched/trace.h"
#include "sched/stock.h"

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

static Name name_at(const NameSet *set, guint index)
{
    return g_array_index(set->names, Name, index);
}

void name_set_empty(NameSet *set)
{
    for (guint i = 0; i < set->names->len; i++)
        g_array_index(set->member, bool, name_at(set, i).key) = false;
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
        name_set_add(set, name_at(more, i));
    return set->names->len > before;
}

void trace_init(Trace *trace)
{
    *trace = (Trace){.references = g_array_new(FALSE, FALSE, sizeof(Reference))};
    name_set_init(&trace->own);
    name_set_init(&trace->foreign);
}

void trace_clear(Trace *trace)
{
    name_set_clear(&trace->own);
    name_set_clear(&trace->foreign);
    g_array_unref(trace->references);
}

void trace_restart(Trace *trace, const Ad *ad)
{
    name_set_empty(&trace->own);
    name_set_empty(&trace->foreign);
    trace->ad = ad;
    trace->reads = 0;
    trace->followed = 0;
}

static void note_references(Trace *trace, const Expr *expr)
{
    Value literal;

    if (!expr || expr_as_literal(expr, &literal))
        return;
    trace->reads |= expr_references(expr, g_array_set_size(trace->references, 0));
    for (guint i = 0; i < trace->references->len; i++) {
        Reference reference = g_array_index(trace->references, Reference, i);
        if (reference.scope != SCOPE_TARGET)
            name_set_add(&trace->own, reference.name);
        if (reference.scope == SCOPE_TARGET || (reference.scope == SCOPE_ANY && !ad_lookup(trace->ad, reference.name)))
            name_set_add(&trace->foreign, reference.name);
    }
}

/* The set of own names is also the list of work, so neither a cycle nor a long chain can exhaust the stack. */
static void follow(Trace *trace)
{
    while (trace->followed < trace->own.names->len)
        note_references(trace, ad_lookup(trace->ad, name_at(&trace->own, trace->followed++)));
}

void trace_expr(Trace *trace, const Expr *expr)
{
    note_references(trace, expr);
    follow(trace);
}

void trace_name(Trace *trace, Name name)
{
    name_set_add(&trace->own, name);
    follow(trace);
}

bool trace_names(Trace *trace, const NameSet *names)
{
    bool grew = name_set_add_all(&trace->own, names);

    follow(trace);
    return grew;
}

Ad *trace_extract(const Trace *trace)
{
    Ad *extract = ad_new(NULL);

    for (guint i = 0; i < trace->own.names->len; i++) {
        Name name = name_at(&trace->own, i);
        const Expr *expr = ad_lookup(trace->ad, name);
        if (expr)
            ad_set(extract, name, expr_ref(expr));
    }
    return extract;
}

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

bool names_what_is_free(const NameSet *names, const GArray *stock)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (name_set_has(names, resource_name(resource)))
            return true;
    }
    for (guint i = 0; i < stock_size(stock); i++) {
        const StockItem *item = stock_item(stock, i);
        if (name_set_has(names, item->name) || name_set_has(names, item->units_name) ||
            name_set_has(names, item->list_name))
            return true;
    }
    return false;
}
