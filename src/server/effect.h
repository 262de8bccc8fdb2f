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
