/* Functions of a job's arguments, environment and user. "Version 1" is the plain syntax, and 2 the quoted one. */
#include "classad/function.h"
#include "classad/quoting.h"

#include <pwd.h>

#define BLANKS " \t\r\n"

enum {
    WORD_STEPS = 4,        /* for each byte of text that is cut up, since one can become a word */
    LOOKUP_STEPS = 100000, /* the user database may be across a network */
    ENTRY_SIZE = 16 << 10,
};

static bool spend_on_words(const Call *call, const char *text)
{
    return evaluation_spend(call->evaluation, WORD_STEPS * strlen(text));
}

static int64_t syntax_version(const Call *call)
{
    return call->count > 1 ? call->args[1].integer : 2;
}

static Value args_to_list(const Call *call)
{
    const char *text = call->args[0].string;
    int64_t version = syntax_version(call);

    if ((version != 1 && version != 2) || !spend_on_words(call, text))
        return ERROR_VALUE;

    g_auto(GStrv) words = version == 1 ? g_strsplit_set(text, BLANKS, -1) : quoting_split(text, NULL);
    g_autoptr(GArray) items = operands_new();
    if (!words)
        return ERROR_VALUE;
    for (char **word = words; *word; word++) {
        if (**word || version == 2)
            items_add(call->evaluation, items, value_of_string(*word));
    }
    return value_of_items(items);
}

static Value list_to_args(const Call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t version = syntax_version(call);

    if (version != 1 && version != 2)
        return ERROR_VALUE;
    for (size_t i = 0; evaluation_has_item(call->evaluation, &call->args[0], i); i++) {
        g_auto(Value) word = evaluation_item(call->evaluation, &call->args[0], i);
        if (word.type != VALUE_STRING || !spend_on_words(call, word.string) ||
            (version == 1 && strpbrk(word.string, BLANKS)))
            return ERROR_VALUE;
        if (version == 1)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", word.string);
        else
            quoting_append(text, word.string);
    }
    return value_of_text(text->str, text->len);
}

static int compare_variables(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return strcmp(a, b);
}

/* name -> NAME=value */
static GTree *environment_new(void)
{
    return g_tree_new_full(compare_variables, NULL, g_free, g_free);
}

static bool environment_set(GTree *environment, const char *variable)
{
    const char *equals = strchr(variable, '=');

    if (!equals || equals == variable)
        return false;
    g_tree_insert(environment, g_strndup(variable, equals - variable), g_strdup(variable));
    return true;
}

static Value value_of_environment(GTree *environment)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(environment); node; node = g_tree_node_next(node))
        quoting_append(text, g_tree_node_value(node));
    return value_of_text(text->str, text->len);
}

static Value env_v1_to_v2(const Call *call)
{
    if (!spend_on_words(call, call->args[0].string))
        return ERROR_VALUE;

    g_auto(GStrv) variables = g_strsplit_set(call->args[0].string, ";\n", -1);
    g_autoptr(GTree) environment = environment_new();
    for (char **variable = variables; *variable; variable++) {
        if (*g_strchug(*variable) && !environment_set(environment, *variable))
            return ERROR_VALUE;
    }
    return value_of_environment(environment);
}

static Value merge_environment(const Call *call)
{
    g_autoptr(GTree) environment = environment_new();

    for (size_t i = 0; i < call->count; i++) {
        const char *text = call_string(call, i, "");
        g_auto(GStrv) variables = spend_on_words(call, text) ? quoting_split(text, NULL) : NULL;
        if (!variables)
            return ERROR_VALUE;
        for (char **variable = variables; *variable; variable++) {
            if (!environment_set(environment, *variable))
                return ERROR_VALUE;
        }
    }
    return value_of_environment(environment);
}

static Value user_home(const Call *call)
{
    const char *user = call_string(call, 0, NULL);
    struct passwd entry;
    struct passwd *found = NULL;
    g_autofree char *strings = g_malloc(ENTRY_SIZE);

    if (user && evaluation_spend(call->evaluation, LOOKUP_STEPS))
        getpwnam_r(user, &entry, strings, ENTRY_SIZE, &found);
    if (found && *found->pw_dir)
        return value_of_string(found->pw_dir);
    if (*call_string(call, 1, ""))
        return value_copy(&call->args[1]);
    return user || call->args[0].type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;
}

/* Kuntur has no setting that defines a map, so every user gets HTCondor's answer for a map that it does not know. */
static Value user_map(const Call *call)
{
    if (call->args[0].type == VALUE_ERROR || call->args[1].type == VALUE_ERROR)
        return ERROR_VALUE;
    return call->count > 3 ? value_copy(&call->args[3]) : UNDEFINED_VALUE;
}

const Function job_functions[] = {
    {"argsToList", "s|i", .body = args_to_list},
    {"listToArgs", "l|i", .body = list_to_args},
    {"envV1ToV2", "s", UNDEFINED_SPREADS, .body = env_v1_to_v2},
    {"mergeEnvironment", "|u*", .body = merge_environment},
    {"userHome", "v|v", .body = user_home},
    {"userMap", "vv|vv", .body = user_map},
    {0},
};
