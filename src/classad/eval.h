/* Evaluation. It always ends: as in HTCondor, an attribute is undefined where it refers to itself, and an
 * evaluation that passes a limit below gives error, which not even isError() can catch. */
#pragma once
#include "classad/ad.h"

#define EVAL_DEPTH_LIMIT 4000   /* operators, calls and attributes within one another */
#define EVAL_STEP_LIMIT 4000000 /* one for each of those, and for each item that a regular expression tries */
#define EVAL_STEP_BYTES 16      /* reading or making this much text is a step too, which bounds memory */

/* The clock and the dice, for a caller that must get the same answers twice. */
typedef struct {
    int64_t now;
    GRand *random;
} World;

/* Either ad may be NULL. With no world, the real clock and GLib's shared generator are used. */
Value expr_eval(const Expr *expr, const Ad *my, const Ad *target, const World *world);

typedef struct {
    int64_t steps;
    /* Words such as "takes more steps than the limit of 4000000". NULL if no limit was passed, or if a signed
     * expression that this one refers to is to blame (curb.h). */
    const char *limit;
} Cost;

/* For a caller that must tell of a limit, or that adds up the work of many evaluations. */
Value expr_eval_costed(const Expr *expr, const Ad *my, const Ad *target, Cost *cost);

/* The value of a text in the old syntax that needs no ad, such as `2 * 4`; error if it is no expression. */
Value text_eval(const char *text);

/* Whether the expression is true or a non-zero number. */
bool expr_holds(const Expr *expr, const Ad *my, const Ad *target, const World *world);

/* Evaluates one attribute of an ad by itself. */
Value ad_eval(const Ad *ad, Name name);

/* The same, giving the fallback when the attribute is missing or does not convert. */
bool ad_get_bool(const Ad *ad, Name name, bool fallback);
int64_t ad_get_int(const Ad *ad, Name name, int64_t fallback);
double ad_get_real(const Ad *ad, Name name, double fallback);

/* The attribute's text if it is a string literal, borrowed until the attribute changes; else the fallback. */
const char *ad_get_string(const Ad *ad, Name name, const char *fallback);

/* The text that the attribute evaluates to, for the caller to free; NULL if that is not a string. */
char *ad_eval_string(const Ad *ad, Name name);
