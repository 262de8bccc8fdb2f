/* A ClassAd: named expressions, and a parent ad that supplies those it lacks. A cluster's jobs share one parent
 * and hold only what differs. Ads are counted references, for use within one thread. */
#pragma once
#include "base/name.h"
#include "classad/expr.h"

/* The parent may be NULL; the new ad keeps a reference to it. */
Ad *ad_new(const Ad *parent);
Ad *ad_ref(const Ad *ad);
void ad_unref(Ad *ad);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ad, ad_unref)

Ad *ad_parent(const Ad *ad);
void ad_set_parent(Ad *ad, const Ad *parent);

/* A new ad without a parent that has every attribute visible in this one. */
Ad *ad_flatten(const Ad *ad);

/* The expression in the ad or its ancestors, borrowed; NULL if there is none. */
const Expr *ad_lookup(const Ad *ad, Name name);

/* Takes over the caller's reference to the expression. */
void ad_set(Ad *ad, Name name, Expr *expr);
void ad_set_bool(Ad *ad, Name name, bool value);
void ad_set_int(Ad *ad, Name name, int64_t value);
void ad_set_real(Ad *ad, Name name, double value);
void ad_set_string(Ad *ad, Name name, const char *value);

/* Removes the ad's own attribute, so that an ancestor's shows again. */
void ad_remove(Ad *ad, Name name);

/* The same for each that the test picks, in one pass. */
void ad_remove_if(Ad *ad, bool (*test)(Name name, void *data), void *data);

/* Sets each of the source's own attributes in the ad. */
void ad_update(Ad *ad, const Ad *source);

/* The ad's own attributes, in no particular order. */
typedef struct {
    Name name;
    Expr *expr;
} Attribute;

size_t ad_size(const Ad *ad);
const Attribute *ad_attribute(const Ad *ad, size_t index);

/* Of the ad's own attributes, and one part for the ad. */
ExprSize ad_measure(const Ad *ad);

/* An array of Attribute that owns its expressions. */
GArray *attributes_new(void);

/* Sets each Attribute in the array, which it reorders; of two with one name the later wins. Unlike repeated calls of
 * ad_set, it takes n log n time in whatever order the names come. */
void ad_set_all(Ad *ad, GArray *attributes);

/* The visible attributes, sorted by name without regard to case. The caller owns the array. */
GArray *ad_sorted_attributes(const Ad *ad);
