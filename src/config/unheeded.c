#include "config/unheeded.h"
#include "config/predefined.h"
#include "config/settings.h"
#include "config/text.h"

/* Variables that a job finds in its environment. They look like settings to a command that runs inside a job. */
static const char *const job_variables[] = {
    "ANCESTOR_*", "ASSIGNED*", "BIN",        "CHIRP_CONFIG", "CREDS", "*INHERIT",  "JOB_AD",
    "JOB_IWD",    "JOB_PIDS",  "MACHINE_AD", "SCRATCH_DIR",  "SLOT",  "SLOT_NAME", "WRAPPER_ERROR_FILE",
};

static bool is_job_variable(const Macro *macro)
{
    g_autofree char *name = g_ascii_strup(name_text(macro->name), -1);

    for (size_t index = 0; !macro->origin.line && index < G_N_ELEMENTS(job_variables); index++) {
        if (g_pattern_match_simple(job_variables[index], name))
            return true;
    }
    return false;
}

/* Expanding a macro marks all that it reads as used. */
static void mark_reads(const MacroTable *table, const Macro *macro, bool names_macros)
{
    g_autofree char *value = macro_value(table, macro, NULL, NULL);
    g_auto(GStrv) names = text_split_list(value && names_macros ? value : "");

    for (char **name = names; *name; name++) {
        const Macro *listed = macro_use(table, name_intern(*name + (**name == '+')));
        if (listed)
            mark_reads(table, listed, false);
    }
}

/* Why the macro has no effect; NULL if it has one. */
static const char *judge(const Macro *macro, Reader reader)
{
    Scoped scoped = setting_scope(name_text(macro->name));
    const Setting *setting = setting_find(scoped.bare);

    if (is_predefined(macro) || is_job_variable(macro) || (scoped.has_prefix && scoped.reader != reader))
        return NULL;
    if (setting)
        return scoped.has_prefix && !(setting->readers & 1U << reader) ? "another subsystem reads this setting" : NULL;
    return macro->used ? NULL : "it is not one of Kuntur's settings, and none of them refers to it";
}

void unheeded_report(const MacroTable *table, Reader reader, GPtrArray *warnings)
{
    for (size_t index = 0; index < macro_table_size(table); index++) {
        const Macro *macro = macro_table_at(table, index);
        Scoped scoped = setting_scope(name_text(macro->name));
        const Setting *setting = setting_find(scoped.bare);
        if (setting || (scoped.has_prefix && scoped.reader != reader))
            mark_reads(table, macro, setting && setting->names_macros);
    }
    for (size_t index = 0; index < macro_table_size(table); index++) {
        const Macro *macro = macro_table_at(table, index);
        const char *reason = judge(macro, reader);
        g_autoptr(GError) warning = NULL;
        if (!reason)
            continue;
        fail_at(&warning, &macro->origin, "%s has no effect: %s", name_text(macro->name), reason);
        g_ptr_array_add(warnings, g_strdup(warning->message));
    }
}
