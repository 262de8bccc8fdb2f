#include "config/call.h"
#include "config/macro.h"

/* The length of the blank that starts here; 0 if none does. */
static size_t measure_blank(const char *text)
{
    return strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0 ? strlen(NO_BREAK_SPACE) : g_ascii_isspace(*text);
}

const char *skip_blanks(const char *text)
{
    while (measure_blank(text))
        text += measure_blank(text);
    return text;
}

bool looks_like_name(const char *text)
{
    while (g_ascii_isalnum(*text) || *text == '_' || *text == '.' || *text == '/')
        text++;
    return !*text;
}

Span span_of(const char *text)
{
    return (Span){text, text + strlen(text)};
}

size_t span_length(Span span)
{
    return span.end - span.start;
}

bool span_is(Span span, const char *text)
{
    return span_length(span) == strlen(text) && g_ascii_strncasecmp(span.start, text, span_length(span)) == 0;
}

Span span_trim(Span span)
{
    while (span.start < span.end && measure_blank(span.start))
        span.start += measure_blank(span.start);
    while (span.start < span.end) {
        size_t length = span_length(span) >= 2 && measure_blank(span.end - 2) == 2 ? 2 : measure_blank(span.end - 1);
        if (!length)
            break;
        span.end -= length;
    }
    return span;
}

char *span_copy(Span span)
{
    return g_strndup(span.start, span_length(span));
}

void span_append(GString *out, Span span)
{
    g_string_append_len(out, span.start, span_length(span));
}

Span span_split(Span span, char separator, Span *rest)
{
    int depth = 0;

    for (const char *at = span.start; at < span.end; at++) {
        if (*at == separator && depth == 0) {
            *rest = (Span){at + 1, span.end};
            return (Span){span.start, at};
        }
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
    }
    *rest = (Span){0};
    return span;
}

/* The limit on nesting also keeps a text of unclosed calls from taking quadratic time. */
static CallSearch close_call(const char *open, const char *end, Call *call, GError **error)
{
    int depth = 0;

    for (const char *at = open; at < end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0) {
            call->body = (Span){open + 1, at};
            call->whole.end = at + 1;
            return CALL_FOUND;
        }
        if (depth > MACRO_MAX_DEPTH) {
            fail(error, "a macro's parentheses nest deeper than the limit of %d", MACRO_MAX_DEPTH);
            return CALL_ERROR;
        }
    }
    return CALL_NONE;
}

CallSearch call_find(Span text, Call *call, GError **error)
{
    CallSearch search = CALL_NONE;

    for (const char *at = text.start; search == CALL_NONE && (at = memchr(at, '$', text.end - at));) {
        call->whole.start = at++;
        if (at < text.end && *at == '$') {
            at++;
            continue;
        }
        call->word.start = at;
        while (at < text.end && (g_ascii_isalpha(*at) || *at == '_'))
            at++;
        call->word.end = at;
        if (at < text.end && *at == '(')
            search = close_call(at, text.end, call, error);
    }
    return search;
}
