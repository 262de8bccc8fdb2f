#include "classad/lexer.h"

static const char escape_letters[] = "abfnrtv";
static const char escaped_characters[] = "\a\b\f\n\r\t\v";
static const char blanks[] = " \t\r\n\f\v";

typedef struct {
    const char *text;
    Operator op;
    Value value;
} Keyword;

static const Keyword keywords[] = {
    {"true", OP_NONE, {.type = VALUE_BOOL, .boolean = true}},
    {"false", OP_NONE, {.type = VALUE_BOOL, .boolean = false}},
    {"undefined", OP_NONE, {.type = VALUE_UNDEFINED}},
    {"error", OP_NONE, {.type = VALUE_ERROR}},
    {"is", OP_IS, {0}},
    {"isnt", OP_ISNT, {0}},
};

static const Keyword *find_keyword(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (g_ascii_strcasecmp(word, keywords[i].text) == 0)
            return &keywords[i];
    }
    return NULL;
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (g_ascii_isalpha(text[length]) || text[length] == '_' || (length && g_ascii_isdigit(text[length])))
        length++;
    return length;
}

bool lexer_is_plain_name(const char *name)
{
    return *name && !name[word_length(name)] && !find_keyword(name);
}

char lexer_escape_letter(char character)
{
    const char *found = strchr(escaped_characters, character);

    return found ? escape_letters[found - escaped_characters] : 0;
}

static int refuse(Lexer *lexer, const char *fault)
{
    lexer->fault = fault;
    return TOKEN_BAD;
}

/* Stops at a comment that is never closed. */
static const char *skip_blanks_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, blanks);
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            return at;

        const char *end = at[1] == '/' ? strchrnul(at, '\n') : strstr(at + 2, "*/");
        if (!end)
            return at;
        at = end + (*end == '*' ? 2 : 0);
    }
}

static int read_word(Lexer *lexer)
{
    size_t length = word_length(lexer->at);
    const Keyword *keyword = find_keyword(g_string_append_len(lexer->text, lexer->at, length)->str);

    lexer->at += length;
    if (!keyword)
        return TOKEN_NAME;
    lexer->op = keyword->op;
    lexer->value = keyword->value;
    return keyword->op ? TOKEN_OPERATOR : TOKEN_KEYWORD;
}

static int read_number(Lexer *lexer)
{
    const char *end = lexer->at + strspn(lexer->at, "0123456789");
    bool is_real = *end == '.' || g_ascii_tolower(*end) == 'e';
    char *rest;
    uint64_t integer = 0;

    if (*end == '.' && !g_ascii_isdigit(end[1]))
        return refuse(lexer, "a decimal point needs a digit after it");
    if (is_real)
        lexer->value = value_of_real(g_ascii_strtod(lexer->at, &rest));
    else
        integer = g_ascii_strtoull(lexer->at, &rest, 10);
    if (!is_real && *lexer->at == '0' && rest > lexer->at + 1)
        return refuse(lexer, "an integer cannot start with 0; drop the zero, or put text in double quotes");
    if (integer > (uint64_t)INT64_MAX + 1)
        return refuse(lexer, "an integer must fit in 64 bits; write it as a real");
    if (!is_real)
        lexer->value = value_of_int((int64_t)integer);
    lexer->at = rest;
    return TOKEN_NUMBER;
}

/* Reads what follows a backslash in the new syntax. */
static char read_escape(Lexer *lexer)
{
    const char *letter = strchr(escape_letters, *lexer->at);
    int most = *lexer->at <= '3' ? 3 : 2;
    int code = 0;
    int digits = 0;

    for (; digits < most && *lexer->at >= '0' && *lexer->at <= '7'; digits++)
        code = code * 8 + *lexer->at++ - '0';
    if (digits)
        return (char)code;
    lexer->at++;
    return letter ? escaped_characters[letter - escape_letters] : lexer->at[-1];
}

/* In the old syntax a backslash escapes only a quote, and not the last one: "C:\dir\" is a whole string. */
static bool escapes_quote(const char *next)
{
    return *next == '"' && next[1 + strspn(next + 1, blanks)];
}

static bool read_quoted(Lexer *lexer, Syntax syntax)
{
    char quote = *lexer->at++;

    for (char character; (character = *lexer->at) != quote; g_string_append_c(lexer->text, character)) {
        if (!character) {
            lexer->fault = "the closing quote is missing";
            return false;
        }
        lexer->at++;
        if (character == '\\' && (syntax == SYNTAX_NEW ? *lexer->at != '\0' : escapes_quote(lexer->at)))
            character = read_escape(lexer);
        if (!character) {
            lexer->fault = "text cannot hold the character \\0";
            return false;
        }
    }
    lexer->at++;
    return true;
}

/* Strings that stand side by side are one. */
static int read_string(Lexer *lexer)
{
    while (*lexer->at == '"') {
        if (!read_quoted(lexer, lexer->syntax))
            return TOKEN_BAD;
        lexer->at += strspn(lexer->at, blanks);
    }
    return TOKEN_STRING;
}

static int read_symbol(Lexer *lexer)
{
    const char *at = lexer->at;

    if (at[0] == '/' && at[1] == '*')
        return refuse(lexer, "the comment is never closed");
    lexer->op = operator_at(at);
    if (lexer->op) {
        lexer->at += strlen(operator_text(lexer->op, SYNTAX_OLD));
        return TOKEN_OPERATOR;
    }
    lexer->at = skip_blanks_and_comments(at + 1);
    if (*at != '?' || *lexer->at != ':')
        return (unsigned char)*at;
    lexer->at++;
    return TOKEN_DEFAULT;
}

static int read_token(Lexer *lexer)
{
    const char *at = lexer->at;

    if (!*at)
        return TOKEN_END;
    if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
        return read_number(lexer);
    if (g_ascii_isalpha(*at) || *at == '_')
        return read_word(lexer);
    if (*at == '"')
        return read_string(lexer);
    if (*at == '\'')
        return read_quoted(lexer, SYNTAX_NEW) ? TOKEN_NAME : TOKEN_BAD;
    return read_symbol(lexer);
}

void lexer_next(Lexer *lexer)
{
    lexer->start = lexer->at = skip_blanks_and_comments(lexer->at);
    lexer->op = OP_NONE;
    g_string_truncate(lexer->text, 0);
    lexer->kind = read_token(lexer);
}

void lexer_init(Lexer *lexer, const char *text, Syntax syntax)
{
    *lexer = (Lexer){.syntax = syntax, .at = text, .text = g_string_new(NULL)};
    lexer_next(lexer);
}

void lexer_clear(Lexer *lexer)
{
    g_string_free(lexer->text, TRUE);
}
