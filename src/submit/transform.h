/* HTCondor's language for rewriting ads: rules such as SET and DELETE, among macros and conditions. The text is read
 * anew for each ad, since $(MY.Attr) can change what any line means. */
#pragma once
#include "config/config.h"
#include "submit/rewrite.h"

typedef struct Transform Transform;

typedef enum {
    TRANSFORM_FOR_TOOL,  /* a rule that cannot work is skipped when its turn comes */
    TRANSFORM_FOR_QUEUE, /* it is refused at once, and so is a TRANSFORM statement that makes several ads */
} TransformUse;

/* `source` names the text in messages. The text sees the macros, which must outlive the result. NULL on error. */
Transform *transform_new(const char *text, const char *source, const MacroTable *macros, TransformUse use,
                         GError **error);

/* The same for the setting JOB_TRANSFORM_<name> of a server's configuration. */
Transform *transform_from_config(const Config *config, const char *name, const MacroTable *macros, TransformUse use,
                                 GError **error);

void transform_free(Transform *transform);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transform, transform_free)

/* Obeys the rules, if the ad meets their REQUIREMENTS. As in HTCondor, a rule that fails is skipped; an `error` line
 * or a bad condition is an error, and leaves the ad half done. */
bool transform_apply(const Transform *transform, Rewrite *rewrite, GError **error);

/* Appends a transformed copy of the ad, to unref, for each step and item of the TRANSFORM statement. */
bool transform_multiply(const Transform *transform, const Ad *ad, GPtrArray *copies, GPtrArray *faults, GError **error);
