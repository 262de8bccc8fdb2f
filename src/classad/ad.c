#include "classad/ad.h"
#include "classad/cell.h"

enum { FEW_ATTRIBUTES = 4, SMALL_AD = 8, REMEMBERED_PLACES = 1024 };

struct Ad {
    uint32_t references;
    uint32_t size;
    Ad *parent;
    Attribute *attributes; /* sorted by key, with no room to spare: most ads are jobs that hold about three */
};

Ad *ad_new(const Ad *parent)
{
    Ad *ad = cell_new(sizeof *ad);

    *ad = (Ad){.references = 1, .parent = ad_ref(parent)};
    return ad;
}

Ad *ad_ref(const Ad *ad)
{
    Ad *shared = (Ad *)ad;

    if (shared)
        shared->references++;
    return shared;
}

static void release(const Attribute *attribute)
{
    name_release(attribute->name);
    expr_unref(attribute->expr);
}

void ad_unref(Ad *ad)
{
    if (!ad || --ad->references)
        return;
    for (size_t i = 0; i < ad->size; i++)
        release(&ad->attributes[i]);
    ad_unref(ad->parent);
    cell_free(ad->attributes, ad->size * sizeof(Attribute));
    cell_free(ad, sizeof *ad);
}

static void resize(Ad *ad, size_t size)
{
    ad->attributes = cell_resize(ad->attributes, ad->size * sizeof(Attribute), size * sizeof(Attribute));
    ad->size = size;
}

Ad *ad_parent(const Ad *ad)
{
    return ad->parent;
}

void ad_set_parent(Ad *ad, const Ad *parent)
{
    Ad *former = ad->parent;

    ad->parent = ad_ref(parent);
    ad_unref(former);
}

size_t ad_size(const Ad *ad)
{
    return ad->size;
}

const Attribute *ad_attribute(const Ad *ad, size_t index)
{
    return &ad->attributes[index];
}

ExprSize ad_measure(const Ad *ad)
{
    ExprSize size = {.parts = 1};

    for (size_t i = 0; i < ad->size; i++) {
        ExprSize value = expr_size(ad->attributes[i].expr);
        size.parts += value.parts;
        size.bytes += value.bytes + strlen(name_text(ad->attributes[i].name));
    }
    return size;
}

/* Whether this attribute of the ad sorts before the name. */
static inline bool precedes(const Ad *ad, size_t index, Name name)
{
    return index < ad->size && ad->attributes[index].name.key < name.key;
}

static size_t bisect(const Ad *ad, Name name)
{
    size_t low = 0;

    for (size_t high = ad->size; low < high;) {
        size_t middle = (low + high) / 2;
        if (precedes(ad, middle, name))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Job after job asks the same cluster's ad for the same names, so a name's last place is tried first. */
static inline size_t place_in_large(const Ad *ad, Name name)
{
    static uint32_t last_places[REMEMBERED_PLACES];
    uint32_t *place = &last_places[name.key % REMEMBERED_PLACES];

    if (precedes(ad, *place, name) || (*place && !precedes(ad, *place - 1, name)))
        *place = bisect(ad, name);
    return *place;
}

/* Whether the ad itself has the name; *index is where it is or belongs. */
static inline bool find(const Ad *ad, Name name, size_t *index)
{
    size_t place = ad->size > SMALL_AD ? place_in_large(ad, name) : 0;

    while (precedes(ad, place, name))
        place++;
    *index = place;
    return place < ad->size && name_equal(ad->attributes[place].name, name);
}

const Expr *ad_lookup(const Ad *ad, Name name)
{
    for (size_t index; ad; ad = ad->parent) {
        if (find(ad, name, &index))
            return ad->attributes[index].expr;
    }
    return NULL;
}

void ad_set(Ad *ad, Name name, Expr *expr)
{
    size_t index;

    if (find(ad, name, &index)) {
        expr_unref(ad->attributes[index].expr);
        ad->attributes[index].expr = expr;
        return;
    }
    resize(ad, ad->size + 1);
    memmove(&ad->attributes[index + 1], &ad->attributes[index], (ad->size - 1 - index) * sizeof(Attribute));
    ad->attributes[index] = (Attribute){name, expr};
    name_hold(name);
}

void ad_set_bool(Ad *ad, Name name, bool value)
{
    ad_set(ad, name, expr_new_bool(value));
}

void ad_set_int(Ad *ad, Name name, int64_t value)
{
    ad_set(ad, name, expr_new_int(value));
}

void ad_set_real(Ad *ad, Name name, double value)
{
    ad_set(ad, name, expr_new_real(value));
}

void ad_set_string(Ad *ad, Name name, const char *value)
{
    ad_set(ad, name, expr_new_string(value));
}

void ad_remove(Ad *ad, Name name)
{
    size_t index;

    if (!find(ad, name, &index))
        return;
    release(&ad->attributes[index]);
    memmove(&ad->attributes[index], &ad->attributes[index + 1], (ad->size - 1 - index) * sizeof(Attribute));
    resize(ad, ad->size - 1);
}

void ad_remove_if(Ad *ad, bool (*test)(Name name, void *data), void *data)
{
    size_t kept = 0;

    for (size_t i = 0; i < ad->size; i++) {
        if (test(ad->attributes[i].name, data))
            release(&ad->attributes[i]);
        else
            ad->attributes[kept++] = ad->attributes[i];
    }
    if (kept < ad->size)
        resize(ad, kept);
}

/* The additions are sorted by key. A name keeps the spelling that it first had. */
static void merge(Ad *ad, const Attribute *additions, size_t count)
{
    size_t room = (ad->size + count) * sizeof(Attribute);
    Attribute *merged = cell_new(room);
    size_t size = 0;

    for (size_t old = 0, added = 0; old < ad->size || added < count;) {
        Attribute next;
        if (added == count || (old < ad->size && ad->attributes[old].name.key <= additions[added].name.key)) {
            next = ad->attributes[old++];
        } else {
            next = additions[added++];
            name_hold(next.name);
            expr_ref(next.expr);
        }
        if (size && name_equal(merged[size - 1].name, next.name)) {
            name_release(next.name);
            next.name = merged[--size].name;
            expr_unref(merged[size].expr);
        }
        merged[size++] = next;
    }
    cell_free(ad->attributes, ad->size * sizeof(Attribute));
    ad->attributes = cell_resize(merged, room, size * sizeof(Attribute));
    ad->size = size;
}

/* A merge copies the whole ad, which would make it quadratic to build a large one from small pieces. */
static void set_sorted(Ad *ad, const Attribute *additions, size_t count)
{
    if (count > FEW_ATTRIBUTES || !ad->size) {
        merge(ad, additions, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        ad_set(ad, additions[i].name, expr_ref(additions[i].expr));
}

void ad_update(Ad *ad, const Ad *source)
{
    set_sorted(ad, source->attributes, source->size);
}

Ad *ad_flatten(const Ad *ad)
{
    Ad *flat = ad->parent ? ad_flatten(ad->parent) : ad_new(NULL);

    ad_update(flat, ad);
    return flat;
}

static void clear_attribute(void *attribute)
{
    expr_unref(((Attribute *)attribute)->expr);
}

GArray *attributes_new(void)
{
    GArray *attributes = g_array_new(FALSE, FALSE, sizeof(Attribute));

    g_array_set_clear_func(attributes, clear_attribute);
    return attributes;
}

static int compare_keys(const void *a, const void *b)
{
    uint32_t first = ((const Attribute *)a)->name.key;
    uint32_t second = ((const Attribute *)b)->name.key;

    return (first > second) - (first < second);
}

void ad_set_all(Ad *ad, GArray *attributes)
{
    g_array_sort(attributes, compare_keys); /* stable */
    set_sorted(ad, (const Attribute *)attributes->data, attributes->len);
}

static int compare_spellings(const void *a, const void *b)
{
    return g_ascii_strcasecmp(name_text(((const Attribute *)a)->name), name_text(((const Attribute *)b)->name));
}

GArray *ad_sorted_attributes(const Ad *ad)
{
    g_autoptr(Ad) flat = ad_flatten(ad);
    GArray *attributes = g_array_append_vals(attributes_new(), flat->attributes, flat->size);

    for (size_t i = 0; i < flat->size; i++)
        expr_ref(flat->attributes[i].expr);
    g_array_sort(attributes, compare_spellings);
    return attributes;
}
