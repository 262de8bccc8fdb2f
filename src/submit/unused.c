#include "submit/unused.h"
#include "config/nearest.h"
#include "submit/commands.h"

/* The search for a near command is slow, and nobody reads more warnings than this. */
enum { MOST_UNUSED = 1000 };

/* HTCondor's commands for its other universes, and those whose names hold a service's. */
static const char foreign_commands[] = "^((arc|azure|ec2|gce|vm|xen|cloud_label)_.+|batch_(extra_submit_args|project|"
                                       "queue|runtime)|grid_resource|jar_files|java_vm_args|WantNameTag)$";
static const char credential_commands[] =
    "^(.+_oauth_(permissions|resource).*|delegate_job_GSI_credentials_lifetime|rendezvousdir)$";

char *unused_suggestion(const char *name, size_t edits)
{
    g_auto(Nearest) nearest = {.written = name};

    for (const SubmitCommand *command = submit_commands; command->name; command++)
        nearest_offer(&nearest, command->name, edits);
    return nearest_hint(&nearest);
}

static char *describe(const Macro *macro)
{
    const char *name = name_text(macro->name);

    if (submit_command_find(macro->name))
        return g_strdup_printf("%s has no effect on any job of this submission", name);
    if (g_regex_match_simple(foreign_commands, name, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return g_strdup_printf("%s has no effect: it belongs to a universe that Kuntur does not have", name);
    if (g_regex_match_simple(credential_commands, name, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return g_strdup_printf("%s is not supported: no credential is handed to the job", name);

    g_autofree char *suggestion = unused_suggestion(name, (strlen(name) + 2) / 3);
    return g_strdup_printf("%s is not a submit command, and no job refers to it%s", name, suggestion);
}

void unused_report(const MacroTable *macros, GPtrArray *warnings)
{
    unsigned count = 0;

    for (size_t i = 0; i < macro_table_size(macros); i++) {
        const Macro *macro = macro_table_at(macros, i);
        if (macro->used || !*macro->value)
            continue;
        if (++count > MOST_UNUSED) {
            g_ptr_array_add(warnings,
                            g_strdup_printf("more than %d names are not used; the rest are not listed", MOST_UNUSED));
            return;
        }
        g_autofree char *sentence = describe(macro);
        g_ptr_array_add(warnings, sentence_at(&macro->origin, "%s", sentence));
    }
}
