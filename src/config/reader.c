#include "config/reader.h"
#include "config/call.h"
#include "config/condition.h"
#include "config/include.h"
#include "config/lines.h"
#include "config/settings.h"
#include "config/template.h"
#include "config/text.h"

/* A file that is being read. */
typedef struct {
    Lines lines;
    Conditions *conditions;
} Source;

struct MacroReader {
    MacroTable *table;
    Dialect dialect;
    GPtrArray *warnings;
    GPtrArray *sources; /* of Source; each includes the next */
    unsigned includes;
    size_t included_bytes;
};

/* A line taken apart after its first word. */
typedef struct {
    const char *text;
    Origin origin;
    char *word;
    const char *rest;
} Line;

/* A line of the form `WORD [options] : argument`. Both parts arrive expanded. */
typedef struct {
    const char *word;
    bool (*obey)(MacroReader *reader, const char *options, const char *argument, const Origin *origin, GError **error);
} Directive;

typedef enum { LINE_DONE, LINE_FOREIGN, LINE_FAILED } Outcome;

static void source_free(void *data)
{
    Source *source = data;

    lines_clear(&source->lines);
    conditions_free(source->conditions);
    g_free(source);
}

/* Takes over the text. */
static void push_source(MacroReader *reader, char *text, const char *name)
{
    Source source = {lines_new(text, name), conditions_new()};

    g_ptr_array_add(reader->sources, g_memdup2(&source, sizeof source));
}

static Source *current_source(const MacroReader *reader)
{
    return reader->sources->pdata[reader->sources->len - 1];
}

static MacroReader *start_reading(MacroTable *table, Dialect dialect, char *text, const char *name, GPtrArray *warnings)
{
    if (!text)
        return NULL;

    MacroReader *reader = g_new(MacroReader, 1);
    *reader = (MacroReader){table, dialect, warnings, g_ptr_array_new_with_free_func(source_free), 0, 0};
    macro_table_meter(table, true);
    push_source(reader, text, name);
    return reader;
}

MacroReader *macro_reader_open(MacroTable *table, Dialect dialect, const char *path, GPtrArray *warnings,
                               GError **error)
{
    const char *name = g_str_equal(path, "-") ? "<stdin>" : path;

    return start_reading(table, dialect, text_from_file(path, error), name, warnings);
}

MacroReader *macro_reader_new(MacroTable *table, Dialect dialect, const char *text, const char *source,
                              GPtrArray *warnings, GError **error)
{
    return start_reading(table, dialect, text_from_bytes(text, strlen(text), source, error), source, warnings);
}

void macro_reader_free(MacroReader *reader)
{
    if (reader->dialect == DIALECT_CONFIG)
        macro_table_meter(reader->table, false); /* a daemon expands its settings for as long as it runs */
    g_ptr_array_unref(reader->sources);
    g_free(reader);
}

static void warn(MacroReader *reader, const Origin *origin, const char *sentence)
{
    g_ptr_array_add(reader->warnings, sentence_at(origin, "%s", sentence));
}

static bool obey_include(MacroReader *reader, const char *options, const char *target, const Origin *origin,
                         GError **error)
{
    g_auto(Included) included = {0};

    if (reader->sources->len > READER_MAX_DEPTH)
        return fail_at(error, origin, "includes nest deeper than the limit of %d; does %s include itself?",
                       READER_MAX_DEPTH, target);
    if (++reader->includes > READER_MAX_INCLUDES)
        return fail_at(error, origin, "there are more includes than the limit of %d", READER_MAX_INCLUDES);
    if (!include_read(options, target, &included, error))
        return error_locate(error, origin);
    reader->included_bytes += included.text ? strlen(included.text) : 0;
    if (reader->included_bytes > READER_MAX_INCLUDED_BYTES)
        return fail_at(error, origin, "the includes come to more than the limit of %d MiB",
                       READER_MAX_INCLUDED_BYTES >> 20);
    if (included.text)
        push_source(reader, g_steal_pointer(&included.text), included.source);
    return true;
}

static bool obey_use(MacroReader *reader, const char *category, const char *list, const Origin *origin, GError **error)
{
    if (reader->dialect != DIALECT_CONFIG)
        return fail_at(error, origin, "Kuntur has no %s template %s : %s; put its lines in a file and include that",
                       reader->dialect == DIALECT_SUBMIT ? "submit" : "transform", category, list);
    if (!*category || !*list)
        return fail_at(error, origin, "this names no template; write it like `use POLICY : Always_Run_Jobs`");
    return template_use(reader->table, category, list, origin, reader->warnings, error);
}

static bool obey_error(MacroReader *reader G_GNUC_UNUSED, const char *code G_GNUC_UNUSED, const char *message,
                       const Origin *origin, GError **error)
{
    return fail_at(error, origin, "%s", *message ? message : "an `error` line was reached");
}

static bool obey_warning(MacroReader *reader, const char *code G_GNUC_UNUSED, const char *message, const Origin *origin,
                         GError **error G_GNUC_UNUSED)
{
    warn(reader, origin, message);
    return true;
}

static const Directive *find_directive(const char *word)
{
    static const Directive directives[] = {
        {"include", obey_include}, {"@include", obey_include}, {"use", obey_use},
        {"error", obey_error},     {"warning", obey_warning},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(directives); index++) {
        if (g_ascii_strcasecmp(word, directives[index].word) == 0)
            return &directives[index];
    }
    return NULL;
}

/* Expanded and trimmed. NULL on error. */
static char *expand_part(const MacroReader *reader, Span part, const Origin *origin, GError **error)
{
    g_autofree char *written = span_copy(part);
    char *text = macro_expand(reader->table, written, NULL, error);

    if (!text) {
        error_locate(error, origin);
        return NULL;
    }
    return g_strstrip(text);
}

static bool obey_directive(MacroReader *reader, const Directive *directive, const Line *line, GError **error)
{
    Span after, before = span_split(span_of(line->rest), ':', &after);

    if (!after.start)
        return fail_at(error, &line->origin, "`%s` must be followed by : or =", line->word);

    g_autofree char *options = expand_part(reader, before, &line->origin, error);
    g_autofree char *argument = options ? expand_part(reader, after, &line->origin, error) : NULL;
    return argument && directive->obey(reader, options, argument, &line->origin, error);
}

static bool assign(MacroReader *reader, const Line *line, const char *value, GError **error)
{
    bool is_attribute = reader->dialect == DIALECT_SUBMIT && line->word[0] == '+' && line->word[1];
    g_autofree char *name = expand_part(reader, span_of(line->word + is_attribute), &line->origin, error);

    if (!name)
        return false;

    g_autofree char *attribute = is_attribute ? g_strconcat("MY.", name, NULL) : NULL;
    return macro_set(reader->table, attribute ? attribute : name, value, &line->origin, error);
}

/* A transform is read a second time, and a mistake found then must have the number of its line in the block. */
static bool is_read_again(const char *name)
{
    const Setting *setting = setting_find(setting_scope(name).bare);

    return setting && setting->type == SETTING_RAW;
}

/* NAME @=tag. The lines up to @tag are taken even in a branch that is skipped, since they may hold an `endif`. */
static bool read_block(MacroReader *reader, const Line *line, GError **error)
{
    Source *source = current_source(reader);
    const char *tag = skip_blanks(line->rest + strlen("@="));
    g_autoptr(GString) value = g_string_new(NULL);
    bool keeps_lines = is_read_again(line->word);
    unsigned last = line->origin.line + 1;
    Origin origin;

    for (const char *text; (text = lines_next(&source->lines, &origin));) {
        if (*text == '@' && g_str_equal(text + 1, tag))
            return !conditions_hold(source->conditions) || assign(reader, line, value->str, error);
        if (!*text)
            continue;
        for (unsigned breaks = keeps_lines ? origin.line - last : value->len > 0; breaks; breaks--)
            g_string_append_c(value, '\n');
        g_string_append(value, text);
        last = origin.line;
    }
    return fail_at(error, &line->origin, "the value of %s never ends; close it with a line `@%s`", line->word, tag);
}

static Outcome outcome_of(bool succeeded)
{
    return succeeded ? LINE_DONE : LINE_FAILED;
}

static Outcome obey_line(MacroReader *reader, const Line *line, GError **error)
{
    Conditions *conditions = current_source(reader)->conditions;
    const Directive *directive = find_directive(line->word);
    bool is_config = reader->dialect == DIALECT_CONFIG;

    if (g_str_has_prefix(line->rest, "@="))
        return outcome_of(read_block(reader, line, error));
    if (*line->rest != '=' && conditions_is_keyword(line->word))
        return outcome_of(conditions_step(conditions, reader->table, line->word, line->rest, &line->origin, error) ||
                          error_locate(error, &line->origin));
    if (!conditions_hold(conditions))
        return LINE_DONE;
    if (*line->rest == '=')
        return outcome_of(assign(reader, line, skip_blanks(line->rest + 1), error));
    if (directive)
        return outcome_of(obey_directive(reader, directive, line, error));
    if (is_config && *line->rest == ':') {
        warn(reader, &line->origin, "setting a name with : is obsolete; use =");
        return outcome_of(assign(reader, line, skip_blanks(line->rest + 1), error));
    }
    /* HTCondor lets a file have the [section] headings that INI editors insist on. */
    return is_config && *line->text == '[' && g_str_has_suffix(line->text, "]") ? LINE_DONE : LINE_FOREIGN;
}

/* The first word ends at a blank or an operator, unless that is within a reference such as $(KIND:small). */
static size_t measure_word(const char *text)
{
    size_t length = 0;

    for (int depth = 0; text[length]; length++) {
        const char *at = text + length;
        if (!depth && (strchr("=:!", *at) || skip_blanks(at) != at || g_str_has_prefix(at, "@=")))
            break;
        depth += (*at == '(' && length && at[-1] == '$') - (*at == ')' && depth);
    }
    return length;
}

static Outcome read_line(MacroReader *reader, const Statement *statement, GError **error)
{
    if (strlen(statement->text) > MACRO_MAX_BYTES)
        return outcome_of(
            fail_at(error, &statement->origin, "the line is longer than the limit of %d MiB", MACRO_MAX_BYTES >> 20));

    /* A long file has earned the work of reading each of its own lines. */
    macro_table_charge(reader->table, -(int64_t)strlen(statement->text), NULL);

    size_t length = measure_word(statement->text);
    g_autofree char *word = g_strndup(statement->text, length);
    Line line = {statement->text, statement->origin, word, skip_blanks(statement->text + length)};
    return obey_line(reader, &line, error);
}

bool macro_reader_line(MacroReader *reader, Statement *line)
{
    do {
        line->text = lines_next(&current_source(reader)->lines, &line->origin);
    } while (line->text && !*line->text);
    return line->text;
}

static bool refuse_statement(const Statement *statement, const char *hint, GError **error)
{
    return fail_at(error, &statement->origin, "\"%.80s\" is not understood; write NAME = value%s", statement->text,
                   hint);
}

bool macro_reader_next(MacroReader *reader, Statement *statement, GError **error)
{
    for (;;) {
        bool is_included = reader->sources->len > 1;
        if (!macro_reader_line(reader, statement)) {
            if (!conditions_end(current_source(reader)->conditions, error) || !is_included)
                return false;
            g_ptr_array_set_size(reader->sources, reader->sources->len - 1);
            continue;
        }
        Outcome outcome = read_line(reader, statement, error);
        if (outcome == LINE_FOREIGN && is_included && reader->dialect == DIALECT_SUBMIT)
            return refuse_statement(statement, " (an included file cannot queue jobs)", error);
        if (outcome != LINE_DONE)
            return outcome == LINE_FOREIGN;
    }
}

bool macro_reader_finish(MacroReader *reader, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Statement statement;

    if (macro_reader_next(reader, &statement, &failure))
        return refuse_statement(&statement, ", or start a comment with #", error);
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
