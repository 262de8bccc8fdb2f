#include "classad/curb.h"
#include "classad/node.h"

static GHashTable *curbed;  /* number -> whether it has been reported */
static GHashTable *reports; /* number -> the words for its limit */
static GHashTable *totals;  /* number -> the steps of its heavy evaluations */

__attribute__((constructor)) static void make_tables(void)
{
    curbed = g_hash_table_new(NULL, NULL);
    reports = g_hash_table_new(NULL, NULL);
    totals = g_hash_table_new(NULL, NULL);
}

/* Each part is signed, because a condition's clauses and a list's items are also evaluated one by one. */
static void sign(const Expr *expr, int number)
{
    if (expr->kind == EXPR_LITERAL || node_of(expr)->signature == number)
        return;
    ((Node *)expr)->signature = number;
    for (size_t i = 0; i < expr_child_count(expr); i++)
        sign(expr_child(expr, i), number);
}

void curb_sign(const Ad *ad, int number)
{
    for (size_t i = 0; i < ad_size(ad); i++)
        sign(ad_attribute(ad, i)->expr, number);
}

bool curb_take_report(int *number, const char **limit)
{
    GHashTableIter iterator;
    void *key, *words;

    g_hash_table_iter_init(&iterator, reports);
    if (!g_hash_table_iter_next(&iterator, &key, &words))
        return false;
    g_hash_table_iter_remove(&iterator);
    *number = GPOINTER_TO_INT(key);
    *limit = words;
    return true;
}

void curb_impose(int number)
{
    g_hash_table_insert(curbed, GINT_TO_POINTER(number), GINT_TO_POINTER(true));
}

void curb_report_again(int number)
{
    if (curb_is_imposed(number))
        g_hash_table_insert(curbed, GINT_TO_POINTER(number), GINT_TO_POINTER(false));
}

void curb_forget(int number)
{
    g_hash_table_remove(curbed, GINT_TO_POINTER(number));
    g_hash_table_remove(reports, GINT_TO_POINTER(number));
    g_hash_table_remove(totals, GINT_TO_POINTER(number));
}

bool curb_is_imposed(int number)
{
    return g_hash_table_size(curbed) && g_hash_table_contains(curbed, GINT_TO_POINTER(number));
}

void curb_charge(int number, int64_t heavy_steps)
{
    int total = GPOINTER_TO_INT(g_hash_table_lookup(totals, GINT_TO_POINTER(number))) + (int)heavy_steps;

    g_hash_table_insert(totals, GINT_TO_POINTER(number), GINT_TO_POINTER(total));
    if (total > CURB_TOTAL_LIMIT)
        curb_report(number, "has taken more steps in all than the limit of " G_STRINGIFY(CURB_TOTAL_LIMIT));
}

void curb_report(int number, const char *limit)
{
    if (g_hash_table_lookup(curbed, GINT_TO_POINTER(number)))
        return;
    curb_impose(number);
    g_hash_table_insert(reports, GINT_TO_POINTER(number), (char *)limit);
}
