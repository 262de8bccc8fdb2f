/* What a job runs, where, and with which arguments, environment and files. */
#include "job/status.h"
#include "job/words.h"
#include "submit/files.h"
#include "submit/items.h"
#include "submit/number.h"
#include "submit/setters.h"

#include <fnmatch.h>
#include <unistd.h>

static const char null_file[] = "/dev/null";

void set_universe(Draft *draft, const SubmitCommand *command)
{
    static const char *const names[] = {"vanilla", "local", "scheduler", "container", "docker", NULL};
    static const int numbers[] = {JOB_UNIVERSE_VANILLA, JOB_UNIVERSE_LOCAL, JOB_UNIVERSE_SCHEDULER,
                                  JOB_UNIVERSE_VANILLA, JOB_UNIVERSE_VANILLA};
    const Given *given = draft_read(draft, command->name);
    const Given *machines = draft_read(draft, "machine_count");
    int universe = 0;

    while (given && names[universe] && g_ascii_strcasecmp(given->text, names[universe]) != 0)
        universe++;
    if (!names[universe]) {
        draft_fail(draft, given, "Kuntur does not have this universe; use vanilla");
        return;
    }
    if (draft_int(draft, machines, 1) > 1)
        draft_fail(draft, machines, "a job runs on one machine; ask for more of its cores with request_cpus");
    ad_set_int(draft->ad, ATTR(JobUniverse), numbers[universe]);
    if (numbers[universe] != JOB_UNIVERSE_VANILLA && !draft_read(draft, "kill_sig"))
        ad_set_string(draft->ad, ATTR(KillSig), "SIGTERM");
}

void set_initial_folder(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    g_autofree char *folder = files_initial_folder(draft);

    if (given)
        files_check_folder(draft, given, folder);
    ad_set_string(draft->ad, ATTR(Iwd), folder);
}

/* HTCondor goes by the first letter alone, so `no` and `0` count as true. */
static bool turns_transfer_off(Draft *draft, const Given *given)
{
    if (given && strchr("nN0", *given->text))
        draft_warn(draft, given, "%s = %s counts as true; write false", given->name, given->text);
    return given && g_ascii_tolower(*given->text) == 'f';
}

/* An executable that is not transferred need only exist on the worker, so its path is left alone. Any other is found
 * from the current folder, not the initial one. */
void set_executable(Draft *draft, const SubmitCommand *command)
{
    bool by_shell = draft_read(draft, "shell");
    const Given *given = by_shell ? NULL : draft_read(draft, command->name);
    const Given *transfer = draft_read(draft, "transfer_executable");

    if (!by_shell && !given && has_image(draft)) { /* the image has its own */
        ad_set_string(draft->ad, ATTR(Cmd), "");
        ad_set_bool(draft->ad, ATTR(TransferExecutable), false);
    } else if (!by_shell && !given) {
        draft_fail(draft, NULL, "the job has no executable; put `executable = PROGRAM` before the queue statement");
    } else if (by_shell || turns_transfer_off(draft, transfer)) {
        ad_set_string(draft->ad, ATTR(Cmd), by_shell ? "/bin/sh" : given->text);
        ad_set_bool(draft->ad, ATTR(TransferExecutable), false);
    } else {
        g_autofree char *path = files_join(draft->directory, given->text);
        files_check_executable(draft, given, path);
        ad_set_string(draft->ad, ATTR(Cmd), path);
    }
}

static GStrv read_words(Draft *draft, const Given *given, GStrv (*reader)(const char *, GError **))
{
    g_autoptr(GError) error = NULL;
    GStrv words = given ? reader(given->text, &error) : NULL;

    if (error)
        draft_fail(draft, given, "%s", error->message);
    return words ? words : g_new0(char *, 1);
}

static void set_words(Draft *draft, Name attribute, const char *const *words)
{
    g_autofree char *text = words_join(words);

    ad_set_string(draft->ad, attribute, text);
}

void set_arguments(Draft *draft, const SubmitCommand *command)
{
    const Given *shell = draft_read(draft, "shell");
    const Given *given = shell ? NULL : draft_read(draft, command->name);
    g_auto(GStrv) words = read_words(draft, given, words_read_arguments);

    if (shell) {
        set_words(draft, ATTR(Arguments), (const char *[]){"-c", shell->text, NULL});
    } else if (!given || words_are_quoted(given->text)) {
        set_words(draft, ATTR(Arguments), (const char *const *)words);
    } else {
        g_autofree char *text = g_strjoinv(" ", words);
        ad_set_string(draft->ad, ATTR(Args), text);
    }
}

/* The patterns of `getenv`; a name that starts with ! is left out. */
static GStrv read_import_patterns(Draft *draft)
{
    const Given *given = draft_read(draft, "getenv");
    bool all = false;

    if (!given || number_read_bool(given->text, &all))
        return items_split(all ? "*" : "", " ");
    if (g_ascii_strcasecmp(given->text, "yes") == 0)
        draft_warn(draft, given, "%s = %s passes only the variable YES; write true for all", given->name, given->text);
    return items_split(given->text, ",; \t\n");
}

static bool is_imported(const char *name, GStrv patterns)
{
    bool any_wanted = false;
    bool wanted = false;

    for (char **pattern = patterns; *pattern; pattern++) {
        bool excludes = **pattern == '!';
        bool matches = fnmatch(*pattern + excludes, name, FNM_CASEFOLD) == 0;
        if (excludes && matches)
            return false;
        any_wanted |= !excludes;
        wanted |= matches;
    }
    return wanted || !any_wanted;
}

static char *variable_name(const char *variable)
{
    return g_strndup(variable, strcspn(variable, "="));
}

/* A value with a newline, such as an exported shell function, would break the line that shows the attribute. */
static void import_variables(GTree *variables, GStrv patterns)
{
    for (char **variable = environ; *patterns && *variable; variable++) {
        g_autofree char *name = variable_name(*variable);
        if (*name && strchr(*variable, '=') && !strchr(*variable, '\n') && is_imported(name, patterns))
            g_tree_insert(variables, g_steal_pointer(&name), *variable);
    }
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

void set_environment(Draft *draft, const SubmitCommand *command)
{
    g_auto(GStrv) own = read_words(draft, draft_read(draft, command->name), words_read_environment);
    g_auto(GStrv) patterns = read_import_patterns(draft);
    g_autoptr(GTree) variables = g_tree_new_full(compare_names, NULL, g_free, NULL); /* name -> NAME=value */
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();

    import_variables(variables, patterns);
    for (char **variable = own; *variable; variable++)
        g_tree_insert(variables, variable_name(*variable), *variable);
    for (GTreeNode *node = g_tree_node_first(variables); node; node = g_tree_node_next(node))
        g_ptr_array_add(sorted, g_tree_node_value(node));
    g_ptr_array_add(sorted, NULL);
    set_words(draft, ATTR(Environment), (const char *const *)sorted->pdata);
}

typedef struct {
    const char *command, *attribute;
    const char *stream_command, *stream_attribute;
    const char *transfer_command, *transfer_attribute;
    int access;
} Stream;

static const Stream *find_stream(const char *command)
{
    static const Stream streams[] = {
        {"input", "In", "stream_input", "StreamIn", "transfer_input", "TransferIn", R_OK},
        {"output", "Out", "stream_output", "StreamOut", "transfer_output", "TransferOut", W_OK},
        {"error", "Err", "stream_error", "StreamErr", "transfer_error", "TransferErr", W_OK},
    };
    const Stream *stream = streams;

    while (!g_str_equal(stream->command, command))
        stream++;
    return stream;
}

void set_stream(Draft *draft, const SubmitCommand *command)
{
    const Stream *stream = find_stream(command->name);
    const Given *given = draft_read(draft, command->name);
    const char *path = given ? given->text : null_file;
    bool streamed = draft_bool(draft, draft_read(draft, stream->stream_command), false);
    bool transferred = draft_bool(draft, draft_read(draft, stream->transfer_command), true);

    ad_set_string(draft->ad, name_intern(stream->attribute), path);
    if (!transferred || g_str_equal(path, null_file)) {
        ad_set_bool(draft->ad, name_intern(stream->transfer_attribute), false);
        return;
    }
    ad_set_bool(draft->ad, name_intern(stream->stream_attribute), streamed);
    files_check_access(draft, given, path, stream->access);
}

void set_log(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    g_autofree char *path = given ? files_in_initial_folder(draft, given->text) : NULL;

    if (!path)
        return;
    if (strstr(path, "$$("))
        draft_warn(draft, given, "$$() in %s stays as it is, because the log is begun before any match", given->name);
    files_check_log(draft, given, path);
    ad_set_string(draft->ad, ATTR(UserLog), path);
}
