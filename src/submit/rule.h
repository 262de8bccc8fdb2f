/* One statement of a transform, such as `SET Attr expr` or `DELETE /^Old/`: its parts, and what it does to an ad. */
#pragma once
#include "config/reader.h"
#include "submit/transform.h"

typedef enum {
    RULE_SET,
    RULE_DEFAULT,
    RULE_EVALSET,
    RULE_EVALMACRO,
    RULE_COPY,
    RULE_RENAME,
    RULE_DELETE,
    RULE_NAME,
    RULE_REQUIREMENTS,
    RULE_UNIVERSE,
    RULE_TRANSFORM,
} RuleKind;

typedef struct {
    RuleKind kind;
    char *subject;     /* the name or the pattern that the kinds up to RULE_DELETE begin with; else NULL */
    bool is_pattern;   /* it stood between slashes */
    const char *value; /* the rest of the statement, borrowed */
    Origin origin;
} Rule;

/* Fills in a zeroed rule. */
bool rule_read(const Statement *statement, Rule *rule, GError **error);
void rule_clear(Rule *rule);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rule, rule_clear)

/* Fails for a rule that would fail whatever the ad. */
bool rule_check(const Rule *rule, GError **error);

/* The caller adds the file and the line to an error. */
bool rule_obey(const Rule *rule, MacroTable *macros, Rewrite *rewrite, GError **error);

/* The text with the filler in place of each $(MY.Attr), for the caller to free; NULL if it has any other macro. */
char *rule_sample_text(const char *text, const char *filler);
