#include "submit/iteration.h"
#include "submit/items.h"
#include "submit/number.h"

#define BLANKS " \t"
#define UNIT_SEPARATOR "\x1f"

enum { MOST_VARIABLES = 10000 };

struct Iteration {
    MacroTable *macros;
    int64_t steps;
    GArray *variables; /* of Name */
    ItemSource source;
    GPtrArray *items;
    int64_t next, end, stride; /* the slice */
};

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '.';
}

/* What follows the keyword and its blanks, if the text starts with it and one of `ends` comes next; else NULL. */
static const char *after_keyword(const char *text, const char *keyword, const char *ends)
{
    size_t length = strlen(keyword);

    if (g_ascii_strncasecmp(text, keyword, length) != 0 || !strchr(ends, text[length]))
        return NULL;
    return text + length + strspn(text + length, BLANKS);
}

const char *queue_arguments(const char *text)
{
    const char *arguments = after_keyword(text + strspn(text, BLANKS), "queue", BLANKS);

    return arguments ? arguments : after_keyword(text + strspn(text, BLANKS), "iterate", BLANKS);
}

/* Cuts the text at `in`, `from` or `matching`, and returns what follows; NULL if it has none of them. */
static const char *cut_at_keyword(char *text, ItemSource *source)
{
    static const char *const keywords[] = {[ITEMS_IN] = "in", [ITEMS_FROM] = "from", [ITEMS_MATCHING] = "matching"};

    for (char *word = text; *word; word += strcspn(word, BLANKS ","), word += strspn(word, BLANKS ",")) {
        for (ItemSource kind = ITEMS_IN; kind <= ITEMS_MATCHING; kind++) {
            const char *rest = after_keyword(word, keywords[kind], BLANKS "([");
            if (rest) {
                *source = kind;
                *word = '\0';
                return rest;
            }
        }
    }
    return NULL;
}

/* Cuts the names off the end of the text, which leaves the count. */
static void cut_variables(Iteration *iteration, char *text)
{
    for (char *end = text + strlen(text);;) {
        while (end > text && strchr(BLANKS ",", end[-1]))
            *--end = '\0';
        char *start = end;
        while (start > text && is_name_character(start[-1]))
            start--;
        if (start == end || g_ascii_isdigit(*start) || (start > text && !strchr(BLANKS ",", start[-1])))
            return;
        if (iteration->variables->len > MOST_VARIABLES)
            return;
        Name name = name_intern(start);
        g_array_prepend_val(iteration->variables, name);
        *(end = start) = '\0';
    }
}

static bool read_count(Iteration *iteration, const char *text, GError **error)
{
    if (!*text || (number_read_int(text, &iteration->steps) && iteration->steps >= 0 && iteration->steps <= INT32_MAX))
        return true;
    return fail(error,
                "\"%.80s\" is not a number of jobs from 0 to %d; write `queue 5`, `queue x in (a b)` or "
                "`queue x, y from FILE`",
                text, INT32_MAX);
}

/* Reads "[start:end:stride]", in which any part may be missing. Among patterns a slice must stand apart, since [12].dat
 * is a pattern. */
static const char *read_slice(const char *text, bool among_patterns, int64_t parts[3])
{
    int64_t read[3] = {parts[0], parts[1], parts[2]};
    const char *at = text;

    for (int part = 0; part < 3 && *at == (part ? ':' : '['); part++) {
        char *rest;
        int64_t number = g_ascii_strtoll(++at, &rest, 10);
        if (rest != at)
            read[part] = number;
        at = rest + strspn(rest, BLANKS);
    }
    if (at == text || *at != ']' || (among_patterns && !strspn(at + 1, BLANKS "(")))
        return text;
    memcpy(parts, read, sizeof read);
    return at + 1 + strspn(at + 1, BLANKS);
}

static const char *read_qualifier(const char *text, ItemSource *source)
{
    static const char *const words[] = {[ITEMS_MATCHING] = "any", [ITEMS_FILES] = "files", [ITEMS_FOLDERS] = "dirs"};

    for (ItemSource kind = ITEMS_MATCHING; *source == ITEMS_MATCHING && kind <= ITEMS_FOLDERS; kind++) {
        const char *rest = after_keyword(text, words[kind], BLANKS "(");
        if (rest && *rest) {
            *source = kind;
            return rest;
        }
    }
    return text;
}

static int64_t place_in_list(int64_t index, int64_t length)
{
    return CLAMP(index < 0 ? length + index : index, 0, length);
}

static bool read_items(Iteration *iteration, const char *text, MacroReader *reader, GError **error)
{
    int64_t slice[3] = {0, INT64_MAX, 1};

    text = read_qualifier(text, &iteration->source);
    text = read_slice(text, iteration->source >= ITEMS_MATCHING, slice);
    text = read_qualifier(text, &iteration->source);
    if (slice[2] < 1)
        return fail(error, "the step of a slice must be above zero, as in [::2]");
    if (!items_gather(iteration->items, iteration->source, text, reader, error))
        return false;
    iteration->next = place_in_list(slice[0], iteration->items->len);
    iteration->end = place_in_list(slice[1], iteration->items->len);
    iteration->stride = MIN(slice[2], INT32_MAX);
    return true;
}

static bool read_arguments(Iteration *iteration, char *text, MacroReader *reader, GError **error)
{
    const char *list = cut_at_keyword(g_strstrip(text), &iteration->source);

    if (!list)
        return read_count(iteration, text, error);
    cut_variables(iteration, text);
    if (iteration->variables->len > MOST_VARIABLES)
        return fail(error, "there are more variables than the limit of %d; pass the columns in a file", MOST_VARIABLES);
    if (!iteration->variables->len) {
        Name item = name_intern("Item");
        g_array_append_val(iteration->variables, item);
    }
    return read_count(iteration, text, error) && read_items(iteration, list, reader, error);
}

/* The table lists no live variable, so one that sets a custom resource or attribute needs a macro to be found by. */
static bool declare_variables(const Iteration *iteration, const Origin *origin, GError **error)
{
    for (guint i = 0; i < iteration->variables->len; i++) {
        Name name = g_array_index(iteration->variables, Name, i);
        if (!macro_find(iteration->macros, name) && strpbrk(name_text(name), "._") &&
            !macro_set(iteration->macros, name_text(name), "", origin, error))
            return false;
    }
    return true;
}

/* HTCondor makes jobs of such rows without a word, and so they are kept; but they are seldom what was meant. */
static const char *find_oddity(const Iteration *iteration, const char *row)
{
    if (*row == '#')
        return "makes a job, because a file of items has no comments";
    if (iteration->variables->len > 1 && !strpbrk(row, BLANKS "," UNIT_SEPARATOR))
        return "has only one column; part the columns with commas or blanks";
    return NULL;
}

static void warn_of_odd_row(const Iteration *iteration, const Origin *origin, GPtrArray *warnings)
{
    for (int64_t row = iteration->next; iteration->source == ITEMS_FROM && row < iteration->end;
         row += iteration->stride) {
        const char *text = iteration->items->pdata[row];
        const char *oddity = find_oddity(iteration, text);
        if (oddity) {
            g_ptr_array_add(warnings, sentence_at(origin, "the item \"%.80s\" %s", text, oddity));
            return;
        }
    }
}

Iteration *iteration_read(const Statement *statement, MacroReader *reader, MacroTable *macros, GPtrArray *warnings,
                          GError **error)
{
    g_autoptr(Iteration) iteration = g_new(Iteration, 1);
    g_autofree char *text = macro_expand(macros, queue_arguments(statement->text), NULL, error);

    *iteration = (Iteration){.macros = macros, .steps = 1, .end = 1, .stride = 1};
    iteration->variables = g_array_new(FALSE, FALSE, sizeof(Name));
    iteration->items = g_ptr_array_new_with_free_func(g_free);
    if (!text || !read_arguments(iteration, text, reader, error)) {
        error_locate(error, &statement->origin);
        return NULL;
    }
    warn_of_odd_row(iteration, &statement->origin, warnings);
    return declare_variables(iteration, &statement->origin, error) ? g_steal_pointer(&iteration) : NULL;
}

void iteration_free(Iteration *iteration)
{
    for (guint i = 0; i < iteration->variables->len; i++)
        macro_set_live(iteration->macros, g_array_index(iteration->variables, Name, i), NULL);
    g_array_unref(iteration->variables);
    g_ptr_array_unref(iteration->items);
    g_free(iteration);
}

int iteration_steps(const Iteration *iteration)
{
    return iteration->steps;
}

int64_t iteration_size(const Iteration *iteration)
{
    return MAX(iteration->end - iteration->next + iteration->stride - 1, 0) / iteration->stride * iteration->steps;
}

/* A comma or a blank ends a column, and the last variable takes the rest of the row. A program that writes rows can
 * part the columns by the unit separator instead, so that they may hold anything. */
static void bind_columns(const Iteration *iteration, char *row)
{
    const char *separators = strstr(row, UNIT_SEPARATOR) ? UNIT_SEPARATOR : BLANKS ",";

    for (guint i = 0; i < iteration->variables->len; i++) {
        char *column = row + strspn(row, BLANKS);
        row = column + (i + 1 < iteration->variables->len ? strcspn(column, separators) : strlen(column));
        if (*row)
            *row++ = '\0';
        macro_set_live(iteration->macros, g_array_index(iteration->variables, Name, i), g_strchomp(column));
    }
}

bool iteration_next_row(Iteration *iteration, guint *row)
{
    if (iteration->next >= iteration->end)
        return false;
    *row = iteration->next;
    iteration->next += iteration->stride;
    if (iteration->variables->len)
        bind_columns(iteration, iteration->items->pdata[*row]);
    return true;
}
