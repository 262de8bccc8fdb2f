/* Values as the API shows them. Each function returns a new reference. */
#pragma once
#include "classad/ad.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Any bytes. What is not UTF-8 is replaced, and a long text is cut and ends in an ellipsis. NULL gives null. */
json_t *shown_text(const char *text);

/* The same for words about a job, such as a reason. Kuntur makes none from the environment (job/secrets.h), but a
 * submitter or a container's runtime can have copied a value, so those that can be recognised are taken out. */
json_t *shown_remark(const char *text, const Ad *job);

/* To three decimals; null unless it is finite. */
json_t *shown_number(double number);

/* An attribute's text if it is a string literal, since an expression could read the environment; else null. */
json_t *shown_literal(const Ad *ad, Name name);

/* An attribute's number over the unit; null if it has none. */
json_t *shown_amount(const Ad *ad, Name name, double unit);

/* Null for 0: a date or an id that is not set. */
json_t *shown_unless_zero(int64_t number);

typedef struct {
    const char *name;
    json_t *value;
} ShownField;

/* Takes over the values. The fields end with a zeroed one. */
json_t *shown_object(const ShownField *fields);
