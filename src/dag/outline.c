#include "dag/outline.h"
#include "config/nearest.h"
#include "config/text.h"

#define X(identifier, keyword, syntax) {keyword, syntax},
static const struct {
    const char *name, *syntax;
} keywords[] = {DAG_KEYWORDS(X)};
#undef X

struct Outlines {
    Dag *dag;
    GHashTable *by_place; /* the real paths of a file and of the folder that it is read in -> Outline; owns both */
    GPtrArray *open;      /* the outlines that are being read, the outermost first */
    GStringChunk *words;
};

/* The reading of one file. */
typedef struct {
    Outlines *outlines;
    Outline *outline;
    const char *folder;
    char *next;    /* in the file's text, which is rewritten as it is read */
    unsigned line; /* the number of the last one taken */
    unsigned inner_depth;
} Cutter;

const char *keyword_name(DagKeyword keyword)
{
    return keywords[keyword].name;
}

bool keyword_explain(DagKeyword keyword, GError **error)
{
    g_autoptr(GError) cause = g_steal_pointer(error);

    return fail(error, "%s; write %s %s", cause->message, keywords[keyword].name, keywords[keyword].syntax);
}

static void command_clear(void *command)
{
    g_free(((DagCommand *)command)->annex);
}

static void outline_free(void *data)
{
    Outline *outline = data;

    g_array_unref(outline->commands);
    g_free(outline);
}

Outlines *outlines_new(Dag *dag)
{
    Outlines *outlines = g_new(Outlines, 1);

    *outlines = (Outlines){dag, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, outline_free), g_ptr_array_new(),
                           g_string_chunk_new(1024)};
    return outlines;
}

void outlines_free(Outlines *outlines)
{
    g_hash_table_unref(outlines->by_place);
    g_ptr_array_unref(outlines->open);
    g_string_chunk_free(outlines->words);
    g_free(outlines);
}

/* The next line as it is written, or NULL. *end is its newline. */
static char *take_line(Cutter *cutter, char **end)
{
    char *line = cutter->next;

    if (!*line)
        return NULL;
    *end = strchr(line, '\n');
    cutter->next = *end + 1;
    cutter->line++;
    return line;
}

/* The next line that is no comment, without the blanks around it, or NULL. */
static char *take_plain_line(Cutter *cutter)
{
    for (char *line, *end; (line = take_line(cutter, &end));) {
        *end = '\0';
        line = g_strchomp(line + strspn(line, " \t\f\v"));
        if (*line != '#' && !g_str_has_prefix(line, "//"))
            return line;
    }
    return NULL;
}

/* Unlike in a submit file, the backslash that continues a line leaves a blank behind. */
static void join_continued(Cutter *cutter, char *line)
{
    for (char *end = line + strlen(line); end > line && end[-1] == '\\';) {
        const char *more = take_plain_line(cutter);
        size_t length = more ? strlen(more) : 0;
        end[-1] = ' ';
        if (more)
            memmove(end, more, length + 1);
        end += length;
    }
    g_strchomp(line);
}

static bool read_keyword(Phrase *phrase, DagKeyword *keyword, GError **error)
{
    g_auto(Nearest) nearest = {.written = phrase_word(phrase)};

    for (*keyword = 0; *keyword < KEYWORD_COUNT; ++*keyword) {
        if (word_is(nearest.written, keywords[*keyword].name))
            return true;
    }
    for (size_t index = 0; index < KEYWORD_COUNT; index++)
        nearest_offer(&nearest, keywords[index].name, 2);

    g_autofree char *hint = nearest_hint(&nearest);
    return fail(error, "\"%.80s\" is not a DAG command%s", nearest.written, hint);
}

/* Takes the lines, untouched, up to the one that starts with `closing`. */
static bool read_description(Cutter *cutter, const char *closing, Annex *annex, GError **error)
{
    size_t length = strlen(closing);

    annex->description = (DagDescription){cutter->next, {cutter->outline->file, cutter->line + 1}};
    for (char *line, *end; (line = take_line(cutter, &end));) {
        const char *start = line + strspn(line, " \t");
        if (strncmp(start, closing, length) == 0 && g_ascii_isspace(start[length])) {
            annex->after = start + length;
            *line = *end = '\0';
            return true;
        }
    }
    return fail(error, "the description that starts here has no end; close it with %s on a line of its own", closing);
}

/* The word after the name may open a description. */
static bool read_any_description(Cutter *cutter, Phrase *phrase, Annex *annex, GError **error)
{
    phrase_word(phrase);

    const char *opening = phrase_word(phrase);
    if (!opening || (!g_str_equal(opening, "{") && !g_str_has_prefix(opening, "@=")))
        return true;
    if (g_str_equal(opening, "@="))
        return fail(error, "@= needs a tag; write @=end, and close the description with @end");

    g_autofree char *closing = *opening == '{' ? g_strdup("}") : g_strconcat("@", opening + 2, NULL);
    return read_description(cutter, closing, annex, error);
}

bool splice_read_words(Phrase *phrase, const char **name, const char **file, const char **folder, GError **error)
{
    *folder = NULL;
    return phrase_need(phrase, "the splice's name", name, error) && phrase_need(phrase, "the file", file, error) &&
           (!phrase_accept(phrase, "DIR") || phrase_need(phrase, "the folder", folder, error)) &&
           phrase_end(phrase, error);
}

static bool read_inner(Cutter *cutter, DagKeyword keyword, Phrase *phrase, Annex *annex, GError **error)
{
    const char *name, *file, *subfolder = NULL;

    if (keyword == KEYWORD_SPLICE ? !splice_read_words(phrase, &name, &file, &subfolder, error)
                                  : !phrase_need(phrase, "the file", &file, error) || !phrase_end(phrase, error))
        return keyword_explain(keyword, error);

    g_autofree char *folder = dag_path(cutter->folder, subfolder);
    if (!(annex->inner = outline_read(cutter->outlines, folder, file, error)))
        return false;
    cutter->outline->nodes += annex->inner->nodes;
    cutter->outline->bytes += annex->inner->bytes;
    cutter->inner_depth = MAX(cutter->inner_depth, annex->inner->depth);
    return true;
}

static bool read_command(Cutter *cutter, const char *line, DagCommand *command, GError **error)
{
    Phrase phrase = {.next = line, .words = cutter->outlines->words};
    Annex annex = {0};

    g_string_chunk_clear(phrase.words);
    if (!read_keyword(&phrase, &command->keyword, error))
        return false;
    command->rest = phrase.next;
    if (command->keyword == KEYWORD_INCLUDE || command->keyword == KEYWORD_SPLICE) {
        if (!read_inner(cutter, command->keyword, &phrase, &annex, error))
            return false;
    } else if (command->keyword <= KEYWORD_DESCRIPTION && command->keyword != KEYWORD_SUBDAG) {
        if (!read_any_description(cutter, &phrase, &annex, error))
            return false;
    }
    cutter->outline->nodes += command->keyword <= KEYWORD_SUBDAG || command->keyword == KEYWORD_SPLICE;
    if (annex.inner || annex.description.text)
        command->annex = g_memdup2(&annex, sizeof annex);
    return true;
}

static void read_commands(Cutter *cutter)
{
    Dag *dag = cutter->outlines->dag;

    for (char *line; !dag_gave_up(dag) && (line = take_plain_line(cutter));) {
        g_autoptr(GError) error = NULL;
        DagCommand command = {.line = cutter->line};
        join_continued(cutter, line);
        if (!*line)
            continue;
        if (read_command(cutter, line, &command, &error))
            g_array_append_val(cutter->outline->commands, command);
        else
            dag_add_mistake(dag, &(Origin){cutter->outline->file, command.line},
                            command.keyword < KEYWORD_COUNT ? keyword_name(command.keyword) : NULL, error->message);
    }
}

static Outline *read_file(Outlines *outlines, const char *folder, const char *path, const char *place, GError **error)
{
    char *text = text_from_file(g_str_equal(path, "-") ? "./-" : path, error);

    if (!text)
        return NULL;

    Cutter cutter = {outlines, g_new(Outline, 1), folder, text, 0, 0};
    Outline *outline = cutter.outline;
    *outline = (Outline){g_intern_string(path), g_array_new(FALSE, FALSE, sizeof(DagCommand)), .bytes = strlen(text)};
    g_ptr_array_add(outlines->dag->texts, text);
    g_array_set_clear_func(outline->commands, command_clear);
    g_hash_table_insert(outlines->by_place, g_strdup(place), outline);
    g_ptr_array_add(outlines->open, outline);
    read_commands(&cutter);
    g_ptr_array_remove_index(outlines->open, outlines->open->len - 1);
    outline->depth = cutter.inner_depth + 1;
    return outline;
}

static bool refuse_loop(const Outlines *outlines, const Outline *again, GError **error)
{
    g_autoptr(GString) chain = g_string_new(NULL);
    guint index = 0;

    g_ptr_array_find(outlines->open, again, &index);
    for (; index < outlines->open->len; index++)
        g_string_append_printf(chain, "%s -> ", ((Outline *)outlines->open->pdata[index])->file);
    return fail(error, "these files include or splice each other without end: %s%s", chain->str, again->file);
}

static bool check_depth(const Outlines *outlines, unsigned further, GError **error)
{
    return outlines->open->len + further <= DAG_MAX_DEPTH ||
           dag_refuse_size(outlines->dag, error, "levels of includes and splices", DAG_MAX_DEPTH);
}

static bool check_usable(const Outlines *outlines, const Outline *outline, GError **error)
{
    if (!outline->depth)
        return refuse_loop(outlines, outline, error);
    if (outline->nodes > DAG_MAX_NODES)
        return dag_refuse_size(outlines->dag, error, "nodes and splices", DAG_MAX_NODES);
    if (outline->bytes > TEXT_MAX_BYTES)
        return dag_refuse_size(outlines->dag, error, "MiB of text, with every include and splice written out",
                               TEXT_MAX_BYTES >> 20);
    return check_depth(outlines, outline->depth, error);
}

const Outline *outline_read(Outlines *outlines, const char *folder, const char *file, GError **error)
{
    g_autofree char *path = dag_path(folder, file);
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *real_folder = real_path ? realpath(folder ? folder : ".", NULL) : NULL;

    if (!real_folder) {
        fail_errno(error, "cannot read %s", real_path && folder ? folder : path);
        return NULL;
    }
    g_autofree char *place = g_strconcat(real_folder, "\n", real_path, NULL);
    const Outline *outline = g_hash_table_lookup(outlines->by_place, place);
    if (!outline && check_depth(outlines, 1, error))
        outline = read_file(outlines, folder, path, place, error);
    return outline && check_usable(outlines, outline, error) ? outline : NULL;
}
