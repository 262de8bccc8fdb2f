/* Something to do later: once a commit is on disk, or a file is written. */
#pragma once
#include <glib.h>

typedef struct {
    GFunc run;
    void *item;
    void *data;
} Effect;

static inline void effect_run(Effect effect)
{
    effect.run(effect.item, effect.data);
}

static inline GArray *effects_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Effect));
}

/* With no list there is nothing to wait for. */
static inline void effects_add_or_run(GArray *effects, Effect effect)
{
    if (effects)
        g_array_append_val(effects, effect);
    else
        effect_run(effect);
}

/* Runs them in order, and those that they add, and empties the list. */
static inline void effects_run(GArray *effects)
{
    for (guint i = 0; i < effects->len; i++)
        effect_run(g_array_index(effects, Effect, i));
    g_array_set_size(effects, 0);
}
