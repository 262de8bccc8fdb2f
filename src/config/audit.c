#include "config/audit.h"
#include "config/call.h"
#include "config/foreign.h"
#include "config/nearest.h"
#include "config/predefined.h"
#include "config/settings.h"
#include "config/text.h"

/* The search for a near setting is slow, and nobody reads more warnings than this. */
enum { MOST_STRANGERS = 1000 };

typedef struct {
    const MacroTable *table;
    Reader reader;
    GPtrArray *misspellings, *warnings;
    GHashTable *lists; /* a list's name -> its items, as a set in lower case */
    unsigned strangers;
} MacroAudit;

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

static GStrv expand_list(const MacroTable *table, const char *text)
{
    g_autofree char *value = macro_expand(table, text, NULL, NULL);

    return text_split_list(value ? value : "");
}

/* Expanding a text marks all that it reads as used. It goes by lines, since a transform's may not all expand here. */
static void mark_reads(const MacroTable *table, const Macro *macro, bool names_macros)
{
    g_auto(GStrv) lines = g_strsplit(macro->value, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) names = expand_list(table, *line);
        for (char **name = names; names_macros && *name; name++) {
            const Macro *listed = macro_use(table, name_intern(*name + (**name == '+')));
            if (listed)
                mark_reads(table, listed, false);
        }
    }
}

void audit_mark_references(const MacroTable *table, Reader reader)
{
    for (size_t index = 0; index < macro_table_size(table); index++) {
        const Macro *macro = macro_table_at(table, index);
        Scoped scoped = setting_scope(name_text(macro->name));
        const Setting *setting = setting_find(scoped.bare);
        if (setting || (scoped.has_prefix && scoped.reader != reader))
            mark_reads(table, macro, setting && setting->names_macros);
    }
}

G_GNUC_PRINTF(3, 4) static void report(GPtrArray *sentences, const Macro *macro, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(sentences, sentence_at(&macro->origin, "%s %s", name_text(macro->name), sentence));
}

/* The member of the family that the name would be, were it spelt right: it keeps the words in the star's place. */
static char *spell_as_member(const Setting *family, const char *name)
{
    g_auto(GStrv) pattern = g_strsplit(family->name, "_", -1);
    g_auto(GStrv) words = g_strsplit(name, "_", -1);
    guint star = 0, fixed = g_strv_length(pattern) - 1, count = g_strv_length(words);

    if (count <= fixed)
        return NULL;
    while (*pattern[star] != '*')
        star++;

    g_autoptr(GString) spelt = g_string_new(NULL);
    for (guint index = 0; index < count; index++) {
        bool is_own = index >= star && index < star + count - fixed;
        const char *word = is_own ? words[index] : pattern[index < star ? index : index + 1 + fixed - count];
        g_string_append_printf(spelt, "%s%s", index ? "_" : "", word);
    }
    return g_strdup(spelt->str);
}

/* A short name is near to too many of a user's own: Rack is no misspelling of RANK. */
static size_t tolerance(const Setting *setting)
{
    size_t length = strlen(setting->name) - setting_is_family(setting);

    return (length >= 5) + (length >= 12);
}

/* A name that is a member of a family must be nearer, since two edits make GROUP_AUTOREGROUP of GROUP_AUTOREGROUP_a. */
static bool report_misspelling(const MacroAudit *audit, const Macro *macro, const char *name, bool is_member)
{
    g_auto(Nearest) nearest = {.written = name};

    for (const Setting *setting = settings; setting->name; setting++) {
        g_autofree char *spelt = setting_is_family(setting) ? spell_as_member(setting, name) : g_strdup(setting->name);
        if (spelt && g_ascii_strcasecmp(spelt, name) != 0)
            nearest_offer(&nearest, spelt, is_member ? 1 : tolerance(setting));
    }
    if (nearest.best)
        report(audit->misspellings, macro, "has no effect: it is not a setting; did you mean %s?", nearest.best);
    return nearest.best;
}

static void judge_stranger(const MacroAudit *audit, const Macro *macro, const char *name)
{
    const char *reason = foreign_reason(name, true), *dot = strchr(name, '.');

    if (!foreign_reason(name, false) && report_misspelling(audit, macro, name, false))
        return;
    if (dot && setting_find(dot + 1))
        reason = "the prefixes that Kuntur reads are SCHEDD, NEGOTIATOR, STARTD, STARTER, SUBMIT and TOOL";
    report(audit->warnings, macro, "has no effect: %s",
           reason ? reason : "it is not one of Kuntur's settings, and none of them refers to it");
}

static GHashTable *list_items(const MacroAudit *audit, const char *list)
{
    GHashTable *items = g_hash_table_lookup(audit->lists, list);

    if (items)
        return items;
    items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(audit->lists, (char *)list, items);

    g_auto(GStrv) names = expand_list(audit->table, macro_find(audit->table, name_intern(list))->value);
    for (char **name = names; *name; name++)
        g_hash_table_add(items, g_ascii_strdown(*name, -1));
    return items;
}

static void judge_member(const MacroAudit *audit, const Macro *macro, const char *name, const Setting *family)
{
    GHashTable *items = list_items(audit, family->listed_in);
    g_autofree char *member = setting_member(family, name);
    g_autofree char *key = g_ascii_strdown(member, -1);

    if (macro->used || g_hash_table_contains(items, key) || (family->list_is_optional && !g_hash_table_size(items)))
        return;
    if (!report_misspelling(audit, macro, name, true))
        report(audit->warnings, macro, "has no effect: %s does not list %s", family->listed_in, member);
}

/* X_NAMES lists members of X_*, if there is such a family. */
static void judge_list(const MacroAudit *audit, const Macro *macro, const Setting *list)
{
    g_autofree char *stem = g_strndup(list->name, strlen(list->name) - strlen("NAMES"));
    g_auto(GStrv) items = expand_list(audit->table, macro->value);

    for (char **item = items; *item; item++) {
        g_autofree char *name = g_strconcat(stem, *item, NULL);
        const Setting *family = setting_find(name);
        const Macro *member = macro_find(audit->table, name_intern(name));
        if (family && setting_is_family(family) && g_str_has_prefix(family->name, stem) && !(member && *member->value))
            report(audit->warnings, macro, "lists %s, but %s is not set", *item, name);
    }
}

/* A file from HTCondor may count on a default that is not here: $(LOG)/events would be /events. */
static void judge_references(const MacroAudit *audit, const Macro *macro)
{
    Call call;

    for (Span text = span_of(macro->value); call_find(text, &call, NULL) == CALL_FOUND; text.start = call.whole.end) {
        g_autofree char *name = span_copy(call.body);
        if (!span_length(call.word) && macro_name_is_valid(name) && !span_is(call.body, "DOLLAR") &&
            !macro_find(audit->table, name_intern(name)))
            report(audit->warnings, macro, "refers to $(%s), which is not set; set it, or write $(%s:) for nothing",
                   name, name);
    }
}

static void judge_setting(const MacroAudit *audit, const Macro *macro, const char *name, const Setting *setting)
{
    if (setting->type != SETTING_RAW)
        judge_references(audit, macro);
    if (setting->listed_in && *macro->value)
        judge_member(audit, macro, name, setting);
    if (setting->type == SETTING_LIST && g_str_has_suffix(setting->name, "_NAMES"))
        judge_list(audit, macro, setting);
}

static void judge(MacroAudit *audit, const Macro *macro)
{
    Scoped scoped = setting_scope(name_text(macro->name));
    const Setting *setting = setting_find(scoped.bare);

    if (is_predefined(macro) || is_job_variable(macro) || (scoped.has_prefix && scoped.reader != audit->reader))
        return;
    if (setting_is_for(setting, audit->reader))
        judge_setting(audit, macro, scoped.bare, setting);
    else if (setting && scoped.has_prefix)
        report(audit->warnings, macro, "has no effect: another subsystem reads this setting");
    else if (!setting && !macro->used && ++audit->strangers <= MOST_STRANGERS)
        judge_stranger(audit, macro, scoped.bare);
}

void audit_macros(const MacroTable *table, Reader reader, GPtrArray *misspellings, GPtrArray *warnings)
{
    g_autoptr(GHashTable) lists =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    MacroAudit audit = {table, reader, misspellings, warnings, lists, 0};

    audit_mark_references(table, reader);
    for (size_t index = 0; index < macro_table_size(table); index++)
        judge(&audit, macro_table_at(table, index));
    if (audit.strangers > MOST_STRANGERS)
        g_ptr_array_add(warnings,
                        g_strdup_printf("more than %d names have no effect; the rest are not listed", MOST_STRANGERS));
}
