#include "base/name.h"

#include <sys/random.h>

enum { GUESSES = 251 };

typedef struct {
    char *text;
    uint32_t key;   /* the index of the name's first spelling, which any other holds */
    uint32_t holds; /* may wrap once the name is kept */
    bool is_kept;
    bool is_listed; /* in `doubtful` */
} Spelling;

static GArray *spellings;  /* of Spelling; index 0 is unused */
static GHashTable *firsts; /* text in any case -> the index of its first spelling */
static GHashTable *others; /* exact text -> the index of a later one */
static GArray *doubtful;   /* of indexes: every spelling that nothing holds is among them */
static GArray *vacant;     /* of indexes */
static size_t bytes;
static bool has_grown;
static uint64_t seed;

/* With g_str_hash, a user could write any number of names that collide. */
static inline guint hash_text(const unsigned char *text, bool folds)
{
    uint64_t hash = seed;

    for (; *text; text++) {
        hash = (hash ^ (folds && g_ascii_isupper(*text) ? *text - 'A' + 'a' : *text)) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return (guint)hash;
}

static guint hash_exact(const void *text)
{
    return hash_text(text, false);
}

static guint hash_folded(const void *text)
{
    return hash_text(text, true);
}

static gboolean equal_folded(const void *a, const void *b)
{
    return g_str_equal(a, b) || g_ascii_strcasecmp(a, b) == 0;
}

__attribute__((constructor(101))) static void make_table(void)
{
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) < 0)
        seed = g_get_real_time();
    spellings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Spelling)), 1);
    firsts = g_hash_table_new(hash_folded, equal_folded);
    others = g_hash_table_new(hash_exact, g_str_equal);
    doubtful = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    vacant = g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

static Spelling *spelling_at(uint32_t index)
{
    return &g_array_index(spellings, Spelling, index);
}

static uint32_t pop(GArray *list)
{
    uint32_t index = g_array_index(list, uint32_t, list->len - 1);

    g_array_set_size(list, list->len - 1);
    return index;
}

static void doubt(uint32_t index)
{
    Spelling *spelling = spelling_at(index);

    if (spelling->is_kept || spelling->is_listed)
        return;
    spelling->is_listed = true;
    g_array_append_val(doubtful, index);
}

/* `first` is 0 for a new name. */
static uint32_t add_spelling(const char *text, uint32_t first)
{
    uint32_t index = vacant->len ? pop(vacant) : g_array_set_size(spellings, spellings->len + 1)->len - 1;

    if (first)
        name_hold((Name){first, first});
    *spelling_at(index) = (Spelling){.text = g_strdup(text), .key = first ? first : index};
    g_hash_table_insert(first ? others : firsts, spelling_at(index)->text, GUINT_TO_POINTER(index));
    bytes += strlen(text);
    has_grown = true;
    doubt(index);
    return index;
}

static void drop_spelling(uint32_t index)
{
    Spelling *spelling = spelling_at(index);

    g_hash_table_remove(spelling->key == index ? firsts : others, spelling->text);
    bytes -= strlen(spelling->text);
    g_clear_pointer(&spelling->text, g_free);
    g_array_append_val(vacant, index);
    if (spelling->key != index)
        name_release((Name){spelling->key, spelling->key});
}

Name name_borrow(const char *text)
{
    uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, text)), index = first;

    if (first && !g_str_equal(spelling_at(first)->text, text))
        index = GPOINTER_TO_UINT(g_hash_table_lookup(others, text));
    if (!index)
        index = add_spelling(text, first);
    return (Name){spelling_at(index)->key, index};
}

void name_keep(Name name)
{
    spelling_at(name.spelling)->is_kept = true;
}

/* Callers pass the same constant again for each job, so the text's address is a good guess at its name. */
Name name_intern(const char *text)
{
    static Name guesses[GUESSES];
    Name *guess = &guesses[(uintptr_t)text % GUESSES];

    if (!guess->key || strcmp(name_text(*guess), text) != 0) {
        *guess = name_borrow(text);
        name_keep(*guess);
    }
    return *guess;
}

void name_hold(Name name)
{
    spelling_at(name.spelling)->holds++;
}

void name_release(Name name)
{
    if (!--spelling_at(name.spelling)->holds)
        doubt(name.spelling);
}

const char *name_text(Name name)
{
    return spelling_at(name.spelling)->text;
}

unsigned names_mark(void)
{
    return doubtful->len + 1;
}

void names_collect(unsigned mark)
{
    while (doubtful->len >= MAX(mark, 1)) {
        uint32_t index = pop(doubtful);
        Spelling *spelling = spelling_at(index);
        spelling->is_listed = false;
        if (!spelling->holds && !spelling->is_kept)
            drop_spelling(index);
    }
    has_grown &= mark != 0;
}

bool names_check_room(GError **error)
{
    return !has_grown || (spellings->len - 1 - vacant->len <= NAME_COUNT_LIMIT && bytes <= NAME_BYTE_LIMIT) ||
           fail(error,
                "the server's attributes have more different names than the limit of %d, or of %d MiB; use the same "
                "names in every job, and put what differs in their values",
                NAME_COUNT_LIMIT, NAME_BYTE_LIMIT >> 20);
}
