#include "cli/field.h"
#include "classad/eval.h"
#include "classad/inspect.h"
#include "classad/print.h"
#include "cli/cells.h"

enum { WIDTH_LIMIT = 100000 };

static const char integer_letters[] = "diuoxXc";
static const char real_letters[] = "eEfFgG";
static const char text_letters[] = "svVrRTY";

struct Field {
    Expr *expr;
    GString *before;
    GString *after;
    char letter; /* of the conversion; 0 if there is none */
    int width;
    char *conversion; /* for printf; NULL where it would copy the text as it is */
};

static char *unescape(const char *format)
{
    size_t length = strlen(format);
    size_t backslashes = 0;

    while (backslashes < length && format[length - 1 - backslashes] == '\\')
        backslashes++;
    /* GLib complains of a lone backslash at the end. */
    g_autofree char *closed = g_strconcat(format, backslashes % 2 ? "\\" : "", NULL);
    return g_strcompress(closed);
}

/* Copies text up to the next conversion, and returns where that begins. */
static const char *take_literal(GString *out, const char *text)
{
    for (; *text && (text[0] != '%' || text[1] == '%'); text += *text == '%' ? 2 : 1)
        g_string_append_c(out, *text);
    return text;
}

static bool take_size(const char **text, int *size)
{
    for (*size = 0; g_ascii_isdigit(**text) && *size <= WIDTH_LIMIT; ++*text)
        *size = *size * 10 + g_ascii_digit_value(**text);
    return *size <= WIDTH_LIMIT;
}

/* The conversion that printf gets is built here from checked parts, and its argument's type follows from the letter. */
static bool take_conversion(Field *field, const char **text, GError **error)
{
    const char *start = *text;
    const char *at = start + 1 + strspn(start + 1, "-+ #0'");
    int precision;

    if (!take_size(&at, &field->width) || (*at == '.' && (at++, !take_size(&at, &precision))))
        return fail(error, "a width or precision can be at most %d", WIDTH_LIMIT);
    int length = at - start;
    at += strspn(at, "hlLqjzt");
    field->letter = *at;
    *text = at + 1;
    if (*at && strchr(integer_letters, *at))
        field->conversion = g_strdup_printf("%.*s%s%c", length, start, *at == 'c' ? "" : G_GINT64_MODIFIER, *at);
    else if (*at && strchr(real_letters, *at))
        field->conversion = g_strdup_printf("%.*s%c", length, start, *at);
    else if (*at && strchr(text_letters, *at))
        field->conversion = length > 1 ? g_strdup_printf("%.*ss", length, start) : NULL;
    else
        return fail(error, "%% must be followed by one of %s%s%s, or by another %%", integer_letters, real_letters,
                    text_letters);
    return true;
}

static bool parse_format(Field *field, const char *format, GError **error)
{
    g_autofree char *unescaped = unescape(format);
    const char *text = take_literal(field->before, unescaped);

    if (*text && !take_conversion(field, &text, error))
        return false;
    return !*take_literal(field->after, text) || fail(error, "it has two conversions; give each its own -format");
}

Field *field_new(const char *format, const char *expression, GError **error)
{
    g_autoptr(Field) field = g_new0(Field, 1);

    field->before = g_string_new(NULL);
    field->after = g_string_new(NULL);
    if (!parse_format(field, format, error)) {
        g_prefix_error(error, "cannot use the format `%.200s`: ", format);
        return NULL;
    }
    field->expr = expr_parse(expression, SYNTAX_OLD, error);
    if (!field->expr) {
        g_prefix_error(error, "cannot read the expression `%.200s`: ", expression);
        return NULL;
    }
    return g_steal_pointer(&field);
}

void field_free(Field *field)
{
    g_clear_pointer(&field->expr, expr_unref);
    g_string_free(field->before, TRUE);
    g_string_free(field->after, TRUE);
    g_free(field->conversion);
    g_free(field);
}

const Expr *field_expression(const Field *field)
{
    return field->expr;
}

/* The ad's expression if the field merely names one; else NULL. */
static const Expr *named_expression(const Field *field, const Ad *ad)
{
    Reference reference;

    return expr_as_reference(field->expr, &reference) ? ad_lookup(ad, reference.name) : NULL;
}

static void append_unevaluated(GString *out, const Field *field, const Ad *ad)
{
    Reference reference;
    const Expr *expr = expr_as_reference(field->expr, &reference) ? ad_lookup(ad, reference.name) : field->expr;

    if (expr)
        expr_print(out, expr, SYNTAX_OLD);
    else
        g_string_append(out, "undefined");
}

static bool append_time(GString *out, char letter, const Value *value)
{
    int64_t seconds;
    size_t start = out->len;

    if (!value_to_int(value, &seconds))
        return false;
    if (letter == 'Y') {
        append_date(out, seconds);
        return true;
    }
    append_duration(out, seconds);
    while (out->len - start < strlen("ddd+hh:mm:ss"))
        g_string_insert_c(out, start, ' ');
    return true;
}

/* HTCondor's %s shows an attribute that is not a string as it is written, and any other such value not at all. */
static bool append_text(GString *out, const Field *field, const Ad *ad, const Value *value)
{
    if (field->letter == 'T' || field->letter == 'Y')
        return append_time(out, field->letter, value);
    if (field->letter == 'V')
        value_print(out, value, SYNTAX_OLD);
    else if (field->letter == 'v' || (field->letter == 's' && value->type == VALUE_STRING))
        value_print_bare(out, value);
    else if (field->letter != 's' || named_expression(field, ad))
        append_unevaluated(out, field, ad);
    else
        return false;
    return true;
}

static bool append_padded_text(GString *out, const Field *field, const Ad *ad, const Value *value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!append_text(text, field, ad, value))
        return false;
    g_string_append_printf(out, field->conversion, text->str);
    return true;
}

static bool append_conversion(GString *out, const Field *field, const Ad *ad)
{
    g_auto(Value) value = expr_eval(field->expr, ad, NULL, NULL);
    int64_t integer;
    double real;

    if (strchr(text_letters, field->letter))
        return field->conversion ? append_padded_text(out, field, ad, &value) : append_text(out, field, ad, &value);
    if (!value_to_real(&value, &real))
        return false;
    if (strchr(real_letters, field->letter))
        g_string_append_printf(out, field->conversion, real);
    else if (!value_to_int(&value, &integer))
        return false;
    else if (field->letter == 'c')
        g_string_append_printf(out, field->conversion, (int)(integer & 0xFF));
    else
        g_string_append_printf(out, field->conversion, integer);
    return true;
}

void field_print(GString *out, const Field *field, const Ad *ad)
{
    size_t start = out->len;

    g_string_append_len(out, field->before->str, field->before->len);
    if (!field->letter || append_conversion(out, field, ad))
        g_string_append_len(out, field->after->str, field->after->len);
    else
        g_string_append_printf(g_string_truncate(out, start), "%*s", field->width, "");
}
