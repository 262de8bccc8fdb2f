/* Whole ads from text. Each function returns NULL on error. */
#pragma once
#include "classad/ad.h"

/* Reads `Name = expression` lines in the old syntax, as ad_print_long writes them. Blank lines and lines that start
 * with # are skipped. `file` names the text in errors. */
Ad *ad_parse_long(const char *text, const char *file, GError **error);

/* Reads `[ name = expression; ... ]` in the new syntax. */
Ad *ad_parse(const char *text, GError **error);

/* Reads the first ad in a file's text, be it lines up to a blank one, `[ ... ]` or `{ [ ... ], ... }`. */
Ad *ad_parse_first(const char *text, const char *file, GError **error);

/* Reads what ad_print_json writes, or an array of such objects: as an ad, or as a list of them. */
Expr *expr_parse_json(const char *text, const char *file, GError **error);

/* The same for any value that Jansson has read. */
struct json_t;
Expr *expr_from_json(struct json_t *json, GError **error);
