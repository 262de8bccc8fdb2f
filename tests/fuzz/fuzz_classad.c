/* Text as an expression in either syntax, and as a file of ads. What parses must print, read back the same, evaluate
 * and pack. */
#include "cell.h"
#include "classad/eval.h"
#include "classad/inspect.h"
#include "classad/pack.h"
#include "classad/parse.h"
#include "classad/print.h"
#include "classad/xml.h"

static void check_reads_back(const Expr *expr)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    expr_print(text, expr, SYNTAX_NEW);

    g_autoptr(Expr) again = expr_parse(text->str, SYNTAX_NEW, &error);
    if (!again || !expr_equal(expr, again) || expr_hash(expr) != expr_hash(again))
        g_error("%s does not read back: %s", text->str, error ? error->message : "it differs");
}

static void evaluate(const Expr *expr, const Ad *ad)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_auto(Value) value = expr_eval(expr, ad, ad, &(World){.now = 1700000000});
    g_autoptr(Expr) frozen = expr_new_value(&value);

    value_print(text, &value, SYNTAX_OLD);
    check_reads_back(frozen);
    expr_references(expr, references);
}

static void try_ad(const Ad *ad)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) bytes = ad_pack_onto(g_string_new(NULL), ad);
    g_autoptr(Ad) again = ad_from_bytes(bytes->str, bytes->len, NULL, NULL);

    g_assert_nonnull(again);
    ad_print_long(text, ad);
    ad_print_json(text, ad);
    ad_print_xml(text, ad);
    for (size_t i = 0; i < ad_size(ad); i++) {
        const Attribute *attribute = ad_attribute(ad, i);
        g_assert_true(expr_equal(attribute->expr, ad_lookup(again, attribute->name)));
        check_reads_back(attribute->expr);
        if (i < 4) /* each may cost the whole limit */
            evaluate(attribute->expr, ad);
    }
}

void fuzz(const char *bytes, size_t length G_GNUC_UNUSED)
{
    GError *error = NULL;

    for (Syntax syntax = SYNTAX_OLD; syntax <= SYNTAX_NEW; syntax++) {
        g_autoptr(Ad) ad = ad_new(NULL);
        Expr *expr = expr_parse(bytes, syntax, &error);
        cell_check_outcome(expr, &error);
        if (expr)
            ad_set(ad, name_intern("a"), expr);
        try_ad(ad);
    }
    g_autoptr(Ad) first = ad_parse_first(bytes, "file", &error);
    cell_check_outcome(first, &error);
    if (first)
        try_ad(first);
}
