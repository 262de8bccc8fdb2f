#include "submit/unused.h"
#include "submit/commands.h"

enum { LONGEST_COMMAND = 63 };

/* Levenshtein's distance, without regard to case. */
static size_t count_edits(const char *name, const char *command)
{
    size_t length = MIN(strlen(command), LONGEST_COMMAND);
    size_t row[LONGEST_COMMAND + 1];

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(*name) != command[i - 1]);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

char *unused_suggestion(const char *name, size_t edits)
{
    const char *nearest = NULL;

    for (const SubmitCommand *command = submit_commands; command->name && strlen(name) <= LONGEST_COMMAND; command++) {
        size_t count = count_edits(name, command->name);
        if (count < edits || (count == edits && !nearest)) {
            nearest = command->name;
            edits = count;
        }
    }
    return nearest ? g_strdup_printf("; did you mean %s?", nearest) : g_strdup("");
}

static char *describe(const Macro *macro)
{
    const char *name = name_text(macro->name);

    if (submit_command_find(macro->name))
        return g_strdup_printf("%s has no effect on any job of this submission", name);

    g_autofree char *suggestion = unused_suggestion(name, (strlen(name) + 2) / 3);
    return g_strdup_printf("%s is not a submit command, and no job refers to it%s", name, suggestion);
}

void unused_report(const MacroTable *macros, GPtrArray *warnings)
{
    for (size_t i = 0; i < macro_table_size(macros); i++) {
        const Macro *macro = macro_table_at(macros, i);
        if (macro->used || !*macro->value)
            continue;
        g_autofree char *sentence = describe(macro);
        g_ptr_array_add(warnings, draft_locate(&macro->origin, sentence));
    }
}
