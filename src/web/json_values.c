#include "web/json_values.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/words.h"

#include <math.h>

enum {
    LONGEST_TEXT = 4096, /* bytes */
    SHORTEST_SECRET = 6, /* a shorter value, such as 1 or true, is in most sentences by chance */
};

static size_t shown_length(const char *text)
{
    size_t length = strnlen(text, LONGEST_TEXT);

    while (length > LONGEST_TEXT - 4 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

static json_t *finish_text(const char *text, size_t length, bool is_cut)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);

    return json_sprintf("%s%s", valid, is_cut ? "\u2026" : "");
}

json_t *shown_text(const char *text)
{
    size_t length = text ? shown_length(text) : 0;

    return text ? finish_text(text, length, text[length]) : json_null();
}

typedef struct {
    const char *text;
    size_t whole, shown; /* its length, and how much of that is shown */
    bool hidden[LONGEST_TEXT];
} Remark;

/* Also where only the secret's beginning is in the part that is shown. */
static void hide(Remark *remark, const char *secret)
{
    size_t length = strlen(secret);
    const char *end = remark->text + MIN(remark->whole, remark->shown + length - 1);

    for (const char *at = remark->text; length && (at = memmem(at, end - at, secret, length)); at += length) {
        size_t start = at - remark->text;
        memset(remark->hidden + start, true, MIN(length, remark->shown - start));
    }
}

/* Such as HOME and USER, without which a reason that names a file would be of no use. */
static bool is_shown_anyway(const char *value, const Ad *job)
{
    const char *directory = ad_get_string(job, ATTR(Iwd), "");

    return (*value == '/' && g_str_has_prefix(directory, value)) ||
           g_str_equal(value, ad_get_string(job, ATTR(Owner), ""));
}

static void hide_environment(Remark *remark, const Ad *job)
{
    g_auto(GStrv) variables = job_environment(job, NULL);

    hide(remark, ad_get_string(job, ATTR(Environment), ""));
    hide(remark, ad_get_string(job, ATTR(Env), ""));
    for (char **variable = variables; variable && *variable; variable++) {
        const char *value = *variable + strcspn(*variable, "=");
        hide(remark, *variable);
        if (strlen(value) > SHORTEST_SECRET && !is_shown_anyway(value + 1, job))
            hide(remark, value + 1);
    }
}

json_t *shown_remark(const char *text, const Ad *job)
{
    if (!text)
        return json_null();

    Remark remark = {text, strlen(text), shown_length(text), {false}};
    g_autoptr(GString) clean = g_string_new(NULL);
    hide_environment(&remark, job);
    for (size_t i = 0; i < remark.shown; i++) {
        if (!remark.hidden[i])
            g_string_append_c(clean, text[i]);
        else if (i == 0 || !remark.hidden[i - 1])
            g_string_append(clean, "[hidden]");
    }
    return finish_text(clean->str, clean->len, remark.shown < remark.whole);
}

json_t *shown_number(double number)
{
    double rounded = fabs(number) < 1e12 ? round(number * 1000) / 1000 : number;

    if (!isfinite(number))
        return json_null();
    return rounded == trunc(rounded) && fabs(rounded) < 1e15 ? json_integer((json_int_t)rounded) : json_real(rounded);
}

json_t *shown_literal(const Ad *ad, Name name)
{
    return shown_text(ad_get_string(ad, name, NULL));
}

json_t *shown_amount(const Ad *ad, Name name, double unit)
{
    return shown_number(ad_get_real(ad, name, NAN) / unit);
}

json_t *shown_unless_zero(int64_t number)
{
    return number ? json_integer(number) : json_null();
}

json_t *shown_object(const ShownField *fields)
{
    json_t *object = json_object();

    for (; fields->name; fields++)
        json_object_set_new_nocheck(object, fields->name, fields->value);
    return object;
}
