#include "base/name.h"

#include <glib.h>

typedef struct {
    const char *text;
    uint32_t key; /* the index of the name's lower-case spelling */
} Spelling;

static GArray *spellings;   /* of Spelling; index 0 is unused */
static GHashTable *indexes; /* text -> index */

static uint32_t add_spelling(const char *text)
{
    g_autofree char *folded = g_ascii_strdown(text, -1);
    uint32_t key = g_str_equal(folded, text) ? spellings->len : name_intern(folded).key;
    Spelling spelling = {g_strdup(text), key};

    g_hash_table_insert(indexes, (char *)spelling.text, GUINT_TO_POINTER(spellings->len));
    g_array_append_val(spellings, spelling);
    return spellings->len - 1;
}

Name name_intern(const char *text)
{
    if (!spellings) {
        spellings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Spelling)), 1);
        indexes = g_hash_table_new(g_str_hash, g_str_equal);
    }
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, text));
    if (!index)
        index = add_spelling(text);
    return (Name){g_array_index(spellings, Spelling, index).key, index};
}

const char *name_text(Name name)
{
    return g_array_index(spellings, Spelling, name.spelling).text;
}
