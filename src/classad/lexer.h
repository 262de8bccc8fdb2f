/* Cuts an expression's text into tokens, one at a time. */
#pragma once
#include "classad/operator.h"

/* Any other token is one character of punctuation, and that character is its kind. */
enum {
    TOKEN_END = 0,
    TOKEN_BAD = 256,
    TOKEN_KEYWORD, /* true, false, undefined or error */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_NAME,
    TOKEN_OPERATOR,
    TOKEN_DEFAULT, /* ?: */
};

typedef struct {
    Syntax syntax;
    const char *start; /* of the token */
    const char *at;    /* just past it */
    int kind;
    Operator op;       /* OP_NONE unless the token is an operator */
    Value value;       /* of a keyword or a number; 2^63, which only a minus sign makes valid, is INT64_MIN */
    GString *text;     /* of a string or a name */
    const char *fault; /* what is wrong with a bad token */
} Lexer;

/* Borrows the text, and reads its first token. */
void lexer_init(Lexer *lexer, const char *text, Syntax syntax);
void lexer_clear(Lexer *lexer);
void lexer_next(Lexer *lexer);

/* Whether a name can be written without single quotes. */
bool lexer_is_plain_name(const char *name);

/* The letter that stands for a control character after a backslash, or 0. */
char lexer_escape_letter(char character);
