/* A model's text as tokens. */
#ifndef STRIA_DYNAMICS_MODEL_LEXER_H
#define STRIA_DYNAMICS_MODEL_LEXER_H

#include "dynamics/model/source.h"

enum { LONGEST_NAME = 128 };

typedef enum token_kind {
    TOKEN_FINISH, /* the end of the text */
    TOKEN_END,    /* the end of a statement */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_PRIME,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_OPEN_SQUARE,
    TOKEN_CLOSE_SQUARE,
    TOKEN_NOT,

    /* These stand between two things, so a line break beside one does not end the statement. */
    TOKEN_COMMA,
    TOKEN_DEFINE,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_TIMES,
    TOKEN_OVER,
    TOKEN_POWER,
    TOKEN_LESS,
    TOKEN_AT_MOST,
    TOKEN_GREATER,
    TOKEN_AT_LEAST,
    TOKEN_EQUAL,
    TOKEN_UNEQUAL,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_QUESTION,
    TOKEN_COLON,
    TOKEN_KINDS
} token_kind;

typedef struct token {
    token_kind kind;
    int length;
    const char *text;
    double number;
} token;

/* The tokens, which the caller frees, or NULL after an error. Every statement ends with a
 * TOKEN_END, and a TOKEN_FINISH comes last. */
token *tokenize(source *s);

bool token_is(const token *t, const char *name);

/* 1 for a bracket that opens, -1 for one that closes, and 0 for any other token. */
int nesting_of(token_kind kind);

#endif
