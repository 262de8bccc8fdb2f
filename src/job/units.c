#include "job/units.h"

static char *spell_ad_name(Name resource, const char *unit)
{
    return g_strcanon(g_strconcat(name_text(resource), "_", unit, NULL), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

Name units_ad_name(Name resource, const char *unit)
{
    g_autofree char *name = spell_ad_name(resource, unit);

    return name_intern(name);
}

void units_publish(Ad *slot, Name resource, char *const *units)
{
    g_autofree char *attribute = g_strconcat("Available", name_text(resource), NULL);
    g_autoptr(GString) list = g_string_new("{");

    for (char *const *unit = units; unit && *unit; unit++) {
        g_autofree char *name = spell_ad_name(resource, *unit);
        g_string_append_printf(list, "%s%s", unit == units ? "" : ",", name);
    }
    Expr *expr = expr_parse(g_string_append_c(list, '}')->str, SYNTAX_OLD, NULL);
    ad_set(slot, name_intern(attribute), expr ? expr : expr_new_value(&ERROR_VALUE));
}

/* By the function that the job's Requirements use, so that the two cannot disagree. */
static bool suits(Name resource, const char *unit, const Ad *job, const Ad *machine, const World *world)
{
    g_autofree char *name = spell_ad_name(resource, unit);
    g_autofree char *text = g_strdup_printf("countMatches(MY.Require%s, {TARGET.%s})", name_text(resource), name);
    g_autoptr(Expr) test = expr_parse(text, SYNTAX_OLD, NULL);

    return test && expr_holds(test, job, machine, world);
}

GPtrArray *units_suiting(Name resource, const GPtrArray *units, const Ad *job, const Ad *machine, const World *world)
{
    GPtrArray *suiting = g_ptr_array_new();

    for (guint i = 0; i < units->len; i++) {
        if (suits(resource, units->pdata[i], job, machine, world))
            g_ptr_array_add(suiting, units->pdata[i]);
    }
    return suiting;
}
