#include "submit/rewrite.h"
#include "classad/eval.h"
#include "classad/inspect.h"

/* Each job of a large submission could bring a sentence of its own. */
enum { MOST_SENTENCES = 100 };

Rewrite *rewrite_new(const Ad *ad, GPtrArray *faults)
{
    Rewrite *rewrite = g_new(Rewrite, 1);

    *rewrite = (Rewrite){.ad = ad_flatten(ad), .touched = g_hash_table_new(NULL, NULL), .faults = faults};
    return rewrite;
}

void rewrite_free(Rewrite *rewrite)
{
    ad_unref(rewrite->ad);
    g_hash_table_unref(rewrite->touched);
    g_free(rewrite);
}

const Expr *rewrite_touch(Rewrite *rewrite, Name name)
{
    g_hash_table_add(rewrite->touched, GUINT_TO_POINTER(name.key));
    return ad_lookup(rewrite->ad, name);
}

bool rewrite_has_touched(const Rewrite *rewrite, Name name)
{
    return g_hash_table_contains(rewrite->touched, GUINT_TO_POINTER(name.key));
}

Value rewrite_eval(Rewrite *rewrite, const Expr *expr)
{
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    unsigned reads = expr_references(expr, references);

    for (guint i = 0; i < references->len; i++) {
        Name name = g_array_index(references, Reference, i).name;
        const Expr *named = rewrite_touch(rewrite, name);
        if (named && g_hash_table_add(followed, GUINT_TO_POINTER(name.key)))
            reads |= expr_references(named, references);
    }
    rewrite->is_erratic |= (reads & (READS_RANDOM | READS_UNNAMED)) != 0;
    return expr_eval(expr, rewrite->ad, NULL, NULL);
}

void sentences_add(GPtrArray *sentences, char *sentence)
{
    if (sentences->len < MOST_SENTENCES && !g_ptr_array_find_with_equal_func(sentences, sentence, g_str_equal, NULL))
        g_ptr_array_add(sentences, sentence);
    else
        g_free(sentence);
}
