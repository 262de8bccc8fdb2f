#include "submit/queue.h"
#include "submit/draft.h"
#include "submit/items.h"
#include "submit/number.h"

#define BLANKS " \t"
#define UNIT_SEPARATOR "\x1f"

struct Queue {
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
static void cut_variables(Queue *queue, char *text)
{
    for (char *end = text + strlen(text);;) {
        while (end > text && strchr(BLANKS ",", end[-1]))
            *--end = '\0';
        char *start = end;
        while (start > text && is_name_character(start[-1]))
            start--;
        if (start == end || g_ascii_isdigit(*start) || (start > text && !strchr(BLANKS ",", start[-1])))
            return;
        Name name = name_intern(start);
        g_array_prepend_val(queue->variables, name);
        *(end = start) = '\0';
    }
}

static bool read_count(Queue *queue, const char *text, GError **error)
{
    if (!*text || (number_read_int(text, &queue->steps) && queue->steps >= 0 && queue->steps <= INT32_MAX))
        return true;
    return fail(error,
                "\"%.80s\" is not a number of jobs from 0 to %d; write `queue 5`, `queue x in (a b)` or "
                "`queue x, y from FILE`",
                text, INT32_MAX);
}

/* Reads "[start:end:stride]", in which any part may be missing. A pattern such as [ab].dat is not a slice. */
static const char *read_slice(const char *text, int64_t parts[3])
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
    if (at == text || *at != ']')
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

static bool read_items(Queue *queue, const char *text, MacroReader *reader, GError **error)
{
    int64_t slice[3] = {0, INT64_MAX, 1};

    text = read_qualifier(read_slice(read_qualifier(text, &queue->source), slice), &queue->source);
    if (slice[2] < 1)
        return fail(error, "the step of a slice must be above zero, as in [::2]");
    if (!items_gather(queue->items, queue->source, text, reader, error))
        return false;
    queue->next = place_in_list(slice[0], queue->items->len);
    queue->end = place_in_list(slice[1], queue->items->len);
    queue->stride = MIN(slice[2], INT32_MAX);
    return true;
}

static bool read_arguments(Queue *queue, char *text, MacroReader *reader, GError **error)
{
    const char *list = cut_at_keyword(g_strstrip(text), &queue->source);

    if (!list)
        return read_count(queue, text, error);
    cut_variables(queue, text);
    if (!queue->variables->len) {
        Name item = name_intern("Item");
        g_array_append_val(queue->variables, item);
    }
    return read_count(queue, text, error) && read_items(queue, list, reader, error);
}

/* The table lists no live variable, so one that sets a custom resource or attribute needs a macro to be found by. */
static bool declare_variables(const Queue *queue, const Origin *origin, GError **error)
{
    for (guint i = 0; i < queue->variables->len; i++) {
        Name name = g_array_index(queue->variables, Name, i);
        if (!macro_find(queue->macros, name) && strpbrk(name_text(name), "._") &&
            !macro_set(queue->macros, name_text(name), "", origin, error))
            return false;
    }
    return true;
}

/* HTCondor makes jobs of such rows without a word, and so they are kept; but they are seldom what was meant. */
static const char *find_oddity(const Queue *queue, const char *row)
{
    if (*row == '#')
        return "makes a job, because a file of items has no comments";
    if (queue->variables->len > 1 && !strpbrk(row, BLANKS "," UNIT_SEPARATOR))
        return "has only one column; part the columns with commas or blanks";
    return NULL;
}

static void warn_of_odd_row(const Queue *queue, const Origin *origin, GPtrArray *warnings)
{
    for (int64_t row = queue->next; queue->source == ITEMS_FROM && row < queue->end; row += queue->stride) {
        const char *text = queue->items->pdata[row];
        const char *oddity = find_oddity(queue, text);
        if (oddity) {
            g_autofree char *sentence = g_strdup_printf("the item \"%.80s\" %s", text, oddity);
            g_ptr_array_add(warnings, draft_locate(origin, sentence));
            return;
        }
    }
}

Queue *queue_read(const Statement *statement, MacroReader *reader, MacroTable *macros, GPtrArray *warnings,
                  GError **error)
{
    g_autoptr(Queue) queue = g_new(Queue, 1);
    g_autofree char *text = macro_expand(macros, queue_arguments(statement->text), NULL, error);

    *queue = (Queue){.macros = macros, .steps = 1, .end = 1, .stride = 1};
    queue->variables = g_array_new(FALSE, FALSE, sizeof(Name));
    queue->items = g_ptr_array_new_with_free_func(g_free);
    if (!text || !read_arguments(queue, text, reader, error)) {
        error_locate(error, &statement->origin);
        return NULL;
    }
    warn_of_odd_row(queue, &statement->origin, warnings);
    return declare_variables(queue, &statement->origin, error) ? g_steal_pointer(&queue) : NULL;
}

void queue_free(Queue *queue)
{
    for (guint i = 0; i < queue->variables->len; i++)
        macro_set_live(queue->macros, g_array_index(queue->variables, Name, i), NULL);
    g_array_unref(queue->variables);
    g_ptr_array_unref(queue->items);
    g_free(queue);
}

int queue_steps(const Queue *queue)
{
    return queue->steps;
}

int64_t queue_size(const Queue *queue)
{
    return MAX(queue->end - queue->next + queue->stride - 1, 0) / queue->stride * queue->steps;
}

/* A comma or a blank ends a column, and the last variable takes the rest of the row. A program that writes rows can
 * part the columns by the unit separator instead, so that they may hold anything. */
static void bind_columns(const Queue *queue, char *row)
{
    const char *separators = strstr(row, UNIT_SEPARATOR) ? UNIT_SEPARATOR : BLANKS ",";

    for (guint i = 0; i < queue->variables->len; i++) {
        char *column = row + strspn(row, BLANKS);
        row = column + (i + 1 < queue->variables->len ? strcspn(column, separators) : strlen(column));
        if (*row)
            *row++ = '\0';
        macro_set_live(queue->macros, g_array_index(queue->variables, Name, i), g_strchomp(column));
    }
}

bool queue_next_row(Queue *queue, guint *row)
{
    if (queue->next >= queue->end)
        return false;
    *row = queue->next;
    queue->next += queue->stride;
    if (queue->variables->len)
        bind_columns(queue, queue->items->pdata[*row]);
    return true;
}
