/* condor_config_val: what the configuration says, and where it says it. It reads the files and asks no server. */
#include "base/version.h"
#include "classad/eval.h"
#include "classad/print.h"
#include "cli/args.h"
#include "cli/records.h"
#include "config/audit.h"
#include "config/predefined.h"
#include "config/settings.h"
#include "config/sources.h"

#include <stdio.h>

enum {
    FLAG_VERBOSE = 1,
    FLAG_RAW,
    FLAG_EXPANDED,
    FLAG_EVALUATE,
    FLAG_DEFAULT,
    FLAG_DUMP,
    FLAG_SUMMARY,
    FLAG_UNUSED,
    FLAG_CONFIG,
    FLAG_MACRO,
    FLAG_SCHEDD,
    FLAG_NEGOTIATOR,
    FLAG_STARTD,
    FLAG_SUBSYSTEM,
    FLAG_ROOT_CONFIG,
    FLAG_JSON,
};

static const Flag flags[] = {
    {FLAG_VERBOSE, "v|erbose", NULL, "add the file and the line, and the value as written"},
    {FLAG_RAW, "raw", NULL, "show values as written"},
    {FLAG_EXPANDED, "ex|panded", NULL, "show values with their macros expanded; the default, except for -dump"},
    {FLAG_EVALUATE, "ev|aluate", NULL, "evaluate values as ClassAd expressions"},
    {FLAG_DEFAULT, "def|ault", NULL, "show the defaults, reading no file"},
    {FLAG_DUMP, "du|mp", NULL, "show every name, or those that match the arguments as regular expressions"},
    {FLAG_SUMMARY, "sum|mary", NULL, "show what each file and the environment set"},
    {FLAG_UNUSED, "unu|sed", NULL, "show what is set and has no effect on Kuntur"},
    {FLAG_CONFIG, "con|fig", NULL, "show the files that are read"},
    {FLAG_MACRO, "macro", NULL, "expand the arguments as if they were values"},
    {FLAG_SCHEDD, "sch|edd", NULL, "read as the server does"},
    {FLAG_NEGOTIATOR, "neg|otiator", NULL, NULL},
    {FLAG_STARTD, "sta|rtd", NULL, "read as a worker does"},
    {FLAG_SUBSYSTEM, "sub|system", "NAME", "let the names that start with NAME and a dot apply"},
    {FLAG_ROOT_CONFIG, "root|-config", "FILE", "take FILE as the main file"},
    {FLAG_JSON, "json", NULL, "print a JSON list, with the Name, Value, File and Line of each setting"},
    {0},
};

typedef struct {
    int view; /* FLAG_DUMP, FLAG_SUMMARY, FLAG_UNUSED or FLAG_MACRO; 0 for named values */
    int form; /* FLAG_RAW, FLAG_EXPANDED or FLAG_EVALUATE */
    bool verbose, defaults, list_files, as_json;
    const char *subsystem, *main_file;
    GPtrArray *words;
    GPtrArray *records; /* with -json, what is shown is gathered here; else NULL */
} Request;

static void read_argument(Request *request, const Arg *arg)
{
    switch (arg->id) {
    case ARG_WORD:
        g_ptr_array_add(request->words, (char *)arg->text);
        break;
    case FLAG_RAW:
    case FLAG_EXPANDED:
    case FLAG_EVALUATE:
        request->form = arg->id;
        break;
    case FLAG_SCHEDD:
    case FLAG_NEGOTIATOR:
        request->subsystem = "SCHEDD";
        break;
    case FLAG_STARTD:
        request->subsystem = "STARTD";
        break;
    case FLAG_SUBSYSTEM:
        request->subsystem = arg->values[0];
        break;
    case FLAG_ROOT_CONFIG:
        request->main_file = arg->values[0];
        break;
    case FLAG_VERBOSE:
        request->verbose = true;
        break;
    case FLAG_DEFAULT:
        request->defaults = true;
        break;
    case FLAG_CONFIG:
        request->list_files = true;
        break;
    case FLAG_JSON:
        request->as_json = true;
        break;
    default:
        request->view = arg->id;
    }
}

static bool read_request(Args *args, Request *request, GError **error)
{
    for (Arg arg; args_next(args, &arg);)
        read_argument(request, &arg);

    bool takes_no_words = request->view == FLAG_SUMMARY || request->view == FLAG_UNUSED;
    bool needs_words = !takes_no_words && request->view != FLAG_DUMP && !request->list_files;
    if (!request->form)
        request->form = request->view == FLAG_DUMP || request->view == FLAG_SUMMARY ? FLAG_RAW : FLAG_EXPANDED;
    if (takes_no_words && request->words->len)
        return arg_refuse(&(Arg){.text = request->words->pdata[0]}, error);
    return request->words->len || !needs_words || fail(error, "name a setting, or see them all with -dump");
}

/* What is not an expression, such as a path or a host name, stays as it is. */
static char *evaluate(const char *text)
{
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, NULL);
    g_auto(Value) value = expr ? expr_eval(expr, NULL, NULL, NULL) : (Value){.type = VALUE_UNDEFINED};

    if (value.type == VALUE_UNDEFINED)
        return g_strdup(text);

    GString *out = g_string_new(NULL);
    value_print_bare(out, &value);
    return g_string_free(out, FALSE);
}

/* NULL on error. */
static char *value_in_form(const Sources *sources, const Macro *macro, int form, GError **error)
{
    if (form == FLAG_RAW)
        return g_strdup(macro->value);

    g_autofree char *expanded = macro_value(sources->macros, macro, NULL, error);
    return expanded && form == FLAG_EVALUATE ? evaluate(expanded) : g_steal_pointer(&expanded);
}

static void print_lines(const char *margin, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++)
        printf("%s%s\n", margin, *line);
}

/* In a form that a configuration file can hold. */
static void print_assignment(const Macro *macro, const char *value)
{
    if (!strchr(value, '\n')) {
        printf("%s = %s\n", name_text(macro->name), value);
        return;
    }
    g_autoptr(GString) tag = g_string_new("@end");
    while (strstr(value, tag->str))
        g_string_append_c(tag, '1');
    printf("%s @=%s\n", name_text(macro->name), tag->str + 1);
    print_lines("   ", value);
    puts(tag->str);
}

static void print_note(const char *label, const char *text)
{
    bool is_long = strchr(text, '\n');

    printf(" # %s: %s\n", label, is_long ? "" : text);
    if (is_long)
        print_lines(" #   ", text);
}

static void print_origin(const Macro *macro)
{
    if (macro->origin.line)
        printf(" # at: %s, line %u\n", macro->origin.file, macro->origin.line);
    else
        print_note("at", macro->origin.file);
}

static void print_verbosely(const Macro *macro, const char *value, int form)
{
    g_autofree char *raw = g_strconcat(name_text(macro->name), " = ", macro->value, NULL);

    if (*value)
        print_assignment(macro, value);
    print_origin(macro);
    if (form != FLAG_RAW)
        print_note("raw", raw);
    putchar('\n');
}

static void record_macro(GPtrArray *records, const Macro *macro, const char *value)
{
    Ad *record = records_add(records, "Name", name_text(macro->name));

    ad_set_string(record, name_intern("Value"), value);
    ad_set_string(record, name_intern("File"), macro->origin.file);
    ad_set_int(record, name_intern("Line"), macro->origin.line);
}

static bool show_named(const Sources *sources, const Request *request, const char *name, GError **error)
{
    const Macro *macro = macro_find(sources->macros, name_intern(name));
    g_autofree char *value = macro ? value_in_form(sources, macro, request->form, error) : NULL;
    bool is_defined = value && (*value || request->form == FLAG_RAW);

    if (macro && !value)
        return false;
    if (is_defined && request->records)
        record_macro(request->records, macro, value);
    else if (macro && request->verbose && !request->records)
        print_verbosely(macro, value, request->form);
    else if (is_defined)
        puts(value);
    if (!is_defined) {
        g_autofree char *upper = g_ascii_strup(name, -1);
        fprintf(stderr, "Not defined: %s\n", upper);
    }
    return is_defined;
}

static void show_line(const Request *request, const char *key, const char *text)
{
    if (request->records)
        records_add(request->records, key, text);
    else
        puts(text);
}

static bool show_text(const Sources *sources, const Request *request, const char *text, GError **error)
{
    g_autofree char *expanded = macro_expand(sources->macros, text, NULL, error);

    if (expanded)
        show_line(request, "Value", expanded);
    return expanded;
}

static bool show_words(const Sources *sources, const Request *request, GError **error)
{
    bool all_shown = true;

    for (guint index = 0; index < request->words->len && !*error; index++) {
        const char *word = request->words->pdata[index];
        all_shown &=
            request->view ? show_text(sources, request, word, error) : show_named(sources, request, word, error);
    }
    return all_shown;
}

static bool dump_macro(const Sources *sources, const Request *request, const Macro *macro, GError **error)
{
    g_autofree char *value = value_in_form(sources, macro, request->form, error);
    bool is_raw = request->form == FLAG_RAW;

    if (!value)
        return false;
    if (request->records) {
        record_macro(request->records, macro, value);
        return true;
    }
    print_assignment(macro, value);
    if (!request->verbose)
        return true;

    g_autofree char *other = value_in_form(sources, macro, is_raw ? FLAG_EXPANDED : FLAG_RAW, error);
    print_origin(macro);
    if (other)
        print_note(is_raw ? "expanded" : "raw", other);
    return other;
}

static int compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp(name_text((*(const Macro *const *)a)->name), name_text((*(const Macro *const *)b)->name));
}

static bool dump_matching(const Sources *sources, const Request *request, const char *pattern, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, error);
    g_autoptr(GPtrArray) matching = g_ptr_array_new();

    if (!regex)
        return false;
    for (size_t index = 0; index < macro_table_size(sources->macros); index++) {
        const Macro *macro = macro_table_at(sources->macros, index);
        if (g_regex_match(regex, name_text(macro->name), 0, NULL))
            g_ptr_array_add(matching, (Macro *)macro);
    }
    g_ptr_array_sort(matching, compare_names);
    if (*pattern && !request->records)
        printf("\n# Parameters with names that match %s:\n", pattern);
    for (guint index = 0; index < matching->len; index++) {
        if (!dump_macro(sources, request, matching->pdata[index], error))
            return false;
    }
    return true;
}

static bool show_dump(const Sources *sources, const Request *request, GError **error)
{
    if (!request->records)
        printf("# Configuration from machine: %s\n", g_get_host_name());
    for (guint index = 0; index < MAX(request->words->len, 1); index++) {
        if (!dump_matching(sources, request, request->words->len ? request->words->pdata[index] : "", error))
            return false;
    }
    if (request->verbose || request->records)
        return true;
    puts("# Contributing configuration file(s):");
    for (guint index = 0; index < sources->files->len; index++)
        print_lines("#\t", sources->files->pdata[index]);
    return true;
}

/* Where a file comes in the order of reading. Included files and the environment come last. */
static guint rank_file(const Sources *sources, const char *file)
{
    guint rank;

    return g_ptr_array_find_with_equal_func(sources->files, file, g_str_equal, &rank) ? rank : G_MAXUINT;
}

static int compare_origins(const void *a, const void *b, void *sources)
{
    Origin first = (*(const Macro *const *)a)->origin, second = (*(const Macro *const *)b)->origin;

    if (first.file == second.file)
        return (int)first.line - (int)second.line;
    if (rank_file(sources, first.file) != rank_file(sources, second.file))
        return rank_file(sources, first.file) < rank_file(sources, second.file) ? -1 : 1;
    return strcmp(first.file, second.file);
}

static bool show_summary(const Sources *sources, const Request *request, GError **error)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    const char *file = NULL;

    for (size_t index = 0; index < macro_table_size(sources->macros); index++) {
        if (!is_predefined(macro_table_at(sources->macros, index)))
            g_ptr_array_add(changed, (Macro *)macro_table_at(sources->macros, index));
    }
    g_ptr_array_sort_with_data(changed, compare_origins, (Sources *)sources);
    if (!request->records)
        puts("# condor_config_val " CONDOR_VERSION_STRING);
    for (guint index = 0; index < changed->len; index++) {
        const Macro *macro = changed->pdata[index];
        if (macro->origin.file != file && !request->records)
            printf("\n#\n# from %s\n#\n", macro->origin.file);
        file = macro->origin.file;
        if (!dump_macro(sources, request, macro, error))
            return false;
    }
    return true;
}

static void show_unused(const Sources *sources, const Request *request, Reader reader)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);

    audit_macros(sources->macros, reader, sentences, sentences);
    for (guint index = 0; index < sentences->len; index++)
        show_line(request, "Message", sentences->pdata[index]);
}

/* The headings go to standard error, so that a script reads only the names. */
static void show_files(const GPtrArray *files)
{
    fputs("Configuration source:\n", stderr);
    for (guint index = 0; index < files->len; index++) {
        if (index == 1)
            fprintf(stderr, "Local configuration source%s:\n", files->len > 2 ? "s" : "");
        print_lines("\t", files->pdata[index]);
        fflush(stdout);
    }
}

static bool show(const Sources *sources, const Request *request, Reader reader, GError **error)
{
    for (guint index = 0; index < sources->warnings->len; index++)
        fprintf(stderr, "warning: %s\n", (const char *)sources->warnings->pdata[index]);
    for (guint index = 0; request->list_files && request->records && index < sources->files->len; index++)
        records_add(request->records, "File", sources->files->pdata[index]);
    if (request->list_files && !request->records)
        show_files(sources->files);
    switch (request->view) {
    case FLAG_DUMP:
        return show_dump(sources, request, error);
    case FLAG_SUMMARY:
        return show_summary(sources, request, error);
    case FLAG_UNUSED:
        show_unused(sources, request, reader);
        return true;
    default:
        return show_words(sources, request, error);
    }
}

static int run(Args *args, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    Request request = {.subsystem = "TOOL", .words = words};
    Reader reader = READER_TOOL;

    if (!read_request(args, &request, error))
        return EXIT_FAILURE;

    const char *const alone[] = {request.subsystem, NULL};
    bool is_kunturs = reader_of_subsystem(request.subsystem, &reader);
    g_autoptr(Sources) sources = sources_new(is_kunturs ? reader_subsystems(reader) : alone);
    if (!request.defaults && !sources_read(sources, request.main_file, error))
        return EXIT_FAILURE;

    g_autoptr(GPtrArray) records = request.records = request.as_json ? records_new() : NULL;
    bool all_shown = show(sources, &request, reader, error);
    if (records && !*error)
        records_print_json(records);
    return all_shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_config_val = {
    .name = "config_val",
    .usage = "[FLAGS] [NAME...]",
    .summary = "Show the configuration's values",
    .examples = "kuntur config_val NUM_CPUS\n"
                "kuntur config_val -verbose START  # with the file and line that set it\n"
                "kuntur config_val -dump GROUP_  # every name that has GROUP_ in it\n"
                "kuntur config_val -summary  # all that is not left at its default",
    .details = "The exit status is 1 if a name is not defined. The values are those in the files now; a server or\n"
               "worker that is running has the ones that it started with, or read at the last `kuntur reconfig`.",
    .flags = {flags},
    .usual_flags = "verbose evaluate dump summary unused config json",
    .run = run,
};
