#include "classad/parse.h"
#include "base/byte_order_mark.h"
#include "classad/lexer.h"
#include "classad/node.h"
#include "classad/parser.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lexer, lexer_clear)

static bool read_line(const char *line, GArray *attributes, GError **error)
{
    g_auto(Lexer) lexer;

    lexer_init(&lexer, line, SYNTAX_OLD);

    const char *rest = lexer.at + strspn(lexer.at, " \t");
    if (lexer.kind != TOKEN_NAME || *rest != '=')
        return fail(error, "expected a line of the form Name = expression");

    Attribute attribute = {name_borrow(lexer.text->str), expr_parse(rest + 1, SYNTAX_OLD, error)};
    if (!attribute.expr) {
        g_prefix_error(error, "%s: ", lexer.text->str);
        return false;
    }
    g_array_append_val(attributes, attribute);
    return true;
}

static Ad *read_lines(const char *text, const char *file, bool stop_at_blank, GError **error)
{
    g_autoptr(GArray) attributes = attributes_new();
    Origin origin = {file, 1};

    for (const char *at = skip_byte_order_mark(text); *at; origin.line++) {
        size_t length = strcspn(at, "\n");
        g_autofree char *line = g_strstrip(g_strndup(at, length));
        if (!*line && stop_at_blank && attributes->len)
            break;
        if (*line && *line != '#' && !read_line(line, attributes, error)) {
            error_locate(error, &origin);
            return NULL;
        }
        at += length + (at[length] == '\n');
    }
    Ad *ad = ad_new(NULL);
    ad_set_all(ad, attributes);
    return ad;
}

Ad *ad_parse_long(const char *text, const char *file, GError **error)
{
    return read_lines(text, file, false, error);
}

static Ad *copy_if_ad(const Expr *expr, GError **error)
{
    if (expr && expr->kind != EXPR_AD)
        fail(error, "expected an ad, such as [ name = 1; other = 2 ]");
    return expr && expr->kind == EXPR_AD ? ad_flatten(node_of(expr)->ad) : NULL;
}

Ad *ad_parse(const char *text, GError **error)
{
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_NEW, error);

    return copy_if_ad(expr, error);
}

/* Just past the bracket that closes the first one; another ad after it would otherwise read as a subscript. */
static const char *end_of_brackets(Lexer *lexer)
{
    for (int open = 0; lexer->kind != TOKEN_END && lexer->kind != TOKEN_BAD; lexer_next(lexer)) {
        open += (lexer->kind == '[') - (lexer->kind == ']');
        if (!open)
            return lexer->at;
    }
    return lexer->at + strlen(lexer->at);
}

Ad *ad_parse_first(const char *text, const char *file, GError **error)
{
    g_auto(Lexer) lexer;

    lexer_init(&lexer, skip_byte_order_mark(text), SYNTAX_NEW);
    if (lexer.kind == '{')
        lexer_next(&lexer);
    else if (lexer.kind != '[')
        return read_lines(text, file, true, error);

    size_t start = lexer.start - text;
    g_autofree char *first = g_strndup(text, end_of_brackets(&lexer) - text);
    const char *stop;
    g_autoptr(Expr) expr = expr_parse_prefix(first + start, SYNTAX_NEW, &stop, error);
    Ad *ad = copy_if_ad(expr, error);
    Origin origin = {file, 1};
    if (ad)
        return ad;
    for (const char *at = first; at < stop; at++)
        origin.line += *at == '\n';
    error_locate(error, &origin);
    return NULL;
}
