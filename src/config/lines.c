#include "config/lines.h"
#include "config/call.h"

Lines lines_new(char *text, const char *source)
{
    return (Lines){text, text, {g_intern_string(source), 0}};
}

void lines_clear(Lines *lines)
{
    g_free(lines->text);
}

/* The next physical line that is not a comment, trimmed. */
static bool next_physical(Lines *lines, Span *line)
{
    while (*lines->next) {
        char *end = strchr(lines->next, '\n');
        *line = span_trim((Span){lines->next, end});
        lines->next = end + 1;
        lines->origin.line++;
        if (*line->start != '#')
            return true;
    }
    return false;
}

char *lines_next(Lines *lines, Origin *origin)
{
    char *joined = lines->next, *end = joined;
    bool continues;
    Span line;

    if (!next_physical(lines, &line))
        return NULL;
    *origin = lines->origin;
    do {
        continues = span_length(line) && line.end[-1] == '\\';
        line.end -= continues;
        memmove(end, line.start, span_length(line));
        end += span_length(line);
    } while (continues && next_physical(lines, &line));
    *end = '\0';
    return g_strchomp(joined);
}
