/* For a GTree whose keys are made by GINT_TO_POINTER. */
#pragma once
#include <glib.h>

static inline int int_key_compare(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return (GPOINTER_TO_INT(a) > GPOINTER_TO_INT(b)) - (GPOINTER_TO_INT(a) < GPOINTER_TO_INT(b));
}
