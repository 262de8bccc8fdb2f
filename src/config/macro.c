#include "config/macro.h"
#include "config/path.h"

enum { COPIES_PER_READ = 32 }; /* to copy text is that much quicker than to expand it */

typedef struct Entry Entry;

/* All that a table knows of one name. */
struct Entry {
    Macro macro;   /* set if it has a value or `compute` */
    size_t length; /* of its value, as it is counted in the table's bytes */
    size_t room;   /* the bytes allocated for a value that has been extended; else 0 */
    char *(*compute)(void);
    Macro live;      /* set if it has a value, which is borrowed */
    Macro supplied;  /* what the supplier last gave */
    Entry *override; /* SUBSYSTEM.NAME */
};

struct MacroTable {
    GHashTable *entries; /* a name's key -> Entry; owns them */
    GPtrArray *order;    /* the entries whose macro is set */
    const char *const *subsystems;
    const MacroTable *fallback;
    MacroSupplier supplier;
    void *supplier_data;
    size_t bytes;
    bool counts_work;
    int64_t work;
};

/* A macro that is being set, and what references to it stand for. */
typedef struct {
    const char *name;
    const char *value; /* so far; "" if none */
} Self;

static void entry_free(void *entry)
{
    g_free(((Entry *)entry)->macro.value);
    g_free(((Entry *)entry)->supplied.value);
    g_free(entry);
}

MacroTable *macro_table_new(const MacroTable *fallback)
{
    MacroTable *table = g_new0(MacroTable, 1);

    table->entries = g_hash_table_new_full(NULL, NULL, NULL, entry_free);
    table->order = g_ptr_array_new();
    table->fallback = fallback;
    return table;
}

void macro_table_free(MacroTable *table)
{
    g_hash_table_unref(table->entries);
    g_ptr_array_unref(table->order);
    g_free(table);
}

void macro_table_meter(MacroTable *table, bool counts)
{
    table->counts_work = counts;
    table->work = 0;
}

bool macro_table_charge(const MacroTable *table, int64_t bytes, GError **error)
{
    ((MacroTable *)table)->work += table->counts_work ? bytes : 0;
    return table->work <= MACRO_MAX_WORK ||
           fail(error, "together the macros expand to more than the limit of %d MiB", MACRO_MAX_WORK >> 20);
}

void macro_table_set_subsystems(MacroTable *table, const char *const *subsystems)
{
    table->subsystems = subsystems;
}

void macro_table_set_supplier(MacroTable *table, MacroSupplier supplier, void *data)
{
    table->supplier = supplier;
    table->supplier_data = data;
}

static Entry *find_entry(const MacroTable *table, Name name)
{
    return g_hash_table_lookup(table->entries, GUINT_TO_POINTER(name.key));
}

static Entry *ensure_entry(const MacroTable *table, Name name)
{
    Entry *entry = find_entry(table, name);

    if (!entry) {
        entry = g_new0(Entry, 1);
        g_hash_table_insert(table->entries, GUINT_TO_POINTER(name.key), entry);
    }
    return entry;
}

/* A value that expands to the text. */
static char *escape(const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(text, "$", -1);

    return g_strjoinv("$(DOLLAR)", pieces);
}

/* NULL if the entry's own macro is not set. */
static Macro *entry_macro(Entry *entry)
{
    if (entry && entry->compute) {
        g_autofree char *text = entry->compute();
        entry->macro.value = escape(text);
        entry->compute = NULL;
    }
    return entry && entry->macro.value ? &entry->macro : NULL;
}

/* What the entry's name stands for now. */
static Macro *visible_macro(Entry *entry)
{
    if (entry && entry->live.value)
        return &entry->live;
    return entry_macro(entry && entry->override ? entry->override : entry);
}

static Macro *use_entry(Entry *entry)
{
    Macro *macro = visible_macro(entry);

    if (macro)
        macro->used = entry->macro.used = true;
    return macro;
}

size_t macro_table_size(const MacroTable *table)
{
    return table->order->len;
}

const Macro *macro_table_at(const MacroTable *table, size_t index)
{
    return entry_macro(table->order->pdata[index]);
}

const Macro *macro_table_peek(const MacroTable *table, size_t index)
{
    return &((Entry *)table->order->pdata[index])->macro;
}

const Macro *macro_find(const MacroTable *table, Name name)
{
    return visible_macro(find_entry(table, name));
}

const Macro *macro_use(const MacroTable *table, Name name)
{
    return use_entry(find_entry(table, name));
}

static const Macro *supply(const MacroTable *table, Name name)
{
    g_autofree char *text = table->supplier ? table->supplier(name_text(name), table->supplier_data) : NULL;

    if (!text)
        return NULL;

    Macro *macro = &ensure_entry(table, name)->supplied;
    g_free(macro->value);
    *macro = (Macro){name, escape(text), {"<Ad>", 0}, .used = true};
    return macro;
}

const Macro *macro_resolve(const MacroTable *table, Name name, bool *varies)
{
    for (; table; table = table->fallback) {
        Entry *entry = find_entry(table, name);
        const Macro *own = use_entry(entry), *macro = own ? own : supply(table, name);
        if (macro && varies && (!own || own == &entry->live))
            *varies = true;
        if (macro)
            return macro;
    }
    return NULL;
}

bool macro_name_is_valid(const char *name)
{
    const char *at = name;

    while (g_ascii_isalnum(*at) || *at == '_' || *at == '.')
        at++;
    return at > name && !*at;
}

/* NAME, if the name is SUBSYSTEM.NAME for one of the table's subsystems; else NULL. */
static const char *strip_subsystem(const MacroTable *table, const char *name)
{
    const char *dot = strchr(name, '.');

    for (const char *const *subsystem = table->subsystems; dot && subsystem && *subsystem; subsystem++) {
        if (span_is((Span){name, dot}, *subsystem))
            return dot + 1;
    }
    return NULL;
}

static bool replace_self(GString *out, Span text, const Self *self, GError **error);

static bool replace_in_call(GString *out, const Call *call, const Self *self, GError **error)
{
    Span preset;
    bool is_self = span_is(span_split(call->body, ':', &preset), self->name);

    if (is_self && !span_length(call->word)) {
        if (!*self->value && preset.start)
            return replace_self(out, preset, self, error);
        g_string_append(out, self->value);
    } else if (is_self && path_is_function(call->word)) {
        path_append_parts(out, self->value, (Span){call->word.start + 1, call->word.end}, "");
    } else {
        span_append(out, (Span){call->whole.start, call->body.start});
        if (!replace_self(out, call->body, self, error))
            return false;
        g_string_append_c(out, ')');
    }
    return true;
}

static bool replace_self(GString *out, Span text, const Self *self, GError **error)
{
    CallSearch search = CALL_NONE;

    for (Call call; out->len <= MACRO_MAX_BYTES && (search = call_find(text, &call, error)) == CALL_FOUND;) {
        span_append(out, (Span){text.start, call.whole.start});
        if (!replace_in_call(out, &call, self, error))
            return false;
        text.start = call.whole.end;
    }
    if (search == CALL_ERROR)
        return false;
    span_append(out, text);
    return out->len <= MACRO_MAX_BYTES ||
           fail(error, "the value of %s is longer than the limit of %d MiB", self->name, MACRO_MAX_BYTES >> 20);
}

/* The value with each reference to `name` replaced by `old`, which may be NULL. NULL on error. */
static char *settle(const char *value, const char *name, const Macro *old, GError **error)
{
    GString *out = g_string_new(NULL);
    bool settled = replace_self(out, span_of(value), &(Self){name, old ? old->value : ""}, error);

    return g_string_free(out, !settled);
}

static Entry *define(MacroTable *table, Name name, char *value, size_t length, const Origin *origin)
{
    Entry *entry = ensure_entry(table, name);

    if (!entry->macro.origin.file)
        g_ptr_array_add(table->order, entry);
    table->bytes += length - entry->length;
    entry->length = length;
    entry->room = 0;
    g_free(entry->macro.value);
    entry->macro = (Macro){name, value, {g_intern_string(origin->file), origin->line}, .used = entry->macro.used};
    entry->compute = NULL;
    return entry;
}

static bool check_room(const MacroTable *table, size_t more, GError **error)
{
    return table->bytes + more + (size_t)table->order->len * MACRO_OVERHEAD <= MACRO_MAX_TABLE ||
           fail(error, "the macros take more than the limit of %d MiB", MACRO_MAX_TABLE >> 20);
}

/* What follows the reference, if the value is `$(NAME) more` and has no other; else NULL. */
static const char *find_addition(const char *value, const char *name)
{
    size_t length = strlen(name);

    if (strncmp(value, "$(", 2) != 0 || g_ascii_strncasecmp(value + 2, name, length) != 0 || value[2 + length] != ')')
        return NULL;
    return strchr(value + 2, '$') ? NULL : value + length + strlen("$()");
}

/* Generated files build long lists a line at a time, and a copy for each line would take quadratic time. */
static void extend(MacroTable *table, Entry *entry, Name name, const char *addition, const Origin *origin)
{
    size_t length = entry->length + strlen(addition);
    size_t room = length < entry->room ? entry->room : length + length / 4 + 1;
    char *value = g_steal_pointer(&entry->macro.value);

    if (room != entry->room)
        value = g_realloc(value, room);
    memcpy(value + entry->length, addition, strlen(addition) + 1);
    define(table, name, value, length, origin)->room = room;
}

bool macro_set(MacroTable *table, const char *name, const char *value, const Origin *origin, GError **error)
{
    if (!macro_name_is_valid(name))
        return fail_at(error, origin, "\"%s\" is not a name; use letters, digits, _ and . only", name);

    Name interned = name_intern(name);
    Entry *entry = find_entry(table, interned);
    const char *addition = entry && entry->length ? find_addition(value, name) : NULL;
    if (!check_room(table, strlen(value), error))
        return error_locate(error, origin);
    if (addition && entry->length + strlen(addition) <= MACRO_MAX_BYTES) {
        extend(table, entry, interned, addition, origin);
        return true;
    }

    const Macro *old = entry_macro(entry);
    g_autofree char *settled = settle(value, name, old ? old : macro_resolve(table->fallback, interned, NULL), error);
    const char *bare = strip_subsystem(table, name);

    /* In SCHEDD.A = $(A) x, the reference would otherwise lead back to SCHEDD.A. */
    if (settled && bare) {
        g_autofree char *partly = settled;
        settled = settle(partly, bare, macro_use(table, name_intern(bare)), error);
    }
    size_t length = settled ? strlen(settled) : 0;
    if (!settled || !macro_table_charge(table, length / COPIES_PER_READ, error))
        return error_locate(error, origin);
    entry = define(table, interned, g_steal_pointer(&settled), length, origin);
    if (bare)
        ensure_entry(table, name_intern(bare))->override = entry;
    return true;
}

void macro_set_lazy(MacroTable *table, const char *name, char *(*compute)(void), const Origin *origin)
{
    define(table, name_intern(name), NULL, 0, origin)->compute = compute;
}

void macro_set_live(MacroTable *table, Name name, const char *value)
{
    Macro *live = &ensure_entry(table, name)->live;

    *live = (Macro){name, (char *)value, {"<Queue>", 0}, .used = live->used};
}
