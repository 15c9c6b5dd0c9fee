/* The tokens of C-like text, for types and for snippets, and errors that point into such text. */
#ifndef FFS_TOKENS_H
#define FFS_TOKENS_H

#include "cm/base/arena.h"
#include "cm/base/array.h"

#include <cairn/types.h>

#include <stdarg.h>
#include <string.h>

enum {
    FFS_MAX_SOURCE = 4 << 20, /* bytes */
    FFS_MAX_TOKENS = 1 << 20, /* once macros are replaced */
};

typedef struct ffs_source {
    const char *name;
    const char *text;
    /* If the text is part of the file `name`: its first line, and the column that each of its lines
     * starts in. Otherwise 0. */
    size_t line, column;
} ffs_source;

static inline size_t ffs_bom_size(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Passes over one character of UTF-8, which is not the NUL. */
const char *ffs_next_character(const char *at);
/* Where a column, from 1, is in a line; or else the line's end. */
size_t ffs_column_offset(const char *line, size_t column);
/* The text after that many lines; or else its end. */
const char *ffs_skip_lines(const char *text, size_t count);

/* Sets the error "name:line:column: error: ...", followed by the line of byte `at` and a caret. */
void ffs_source_error(const ffs_source *source, size_t at, const char *format, ...) CM_PRINTF(3, 4);
void ffs_source_verror(const ffs_source *source, size_t at, const char *format, va_list arguments);

#define ffs_source_fail(status, ...) (ffs_source_error(__VA_ARGS__), (cairn_status)(status))

typedef enum ffs_token_form {
    FFS_TOKEN_END,
    FFS_TOKEN_NAME, /* keywords too */
    FFS_TOKEN_NUMBER,
    FFS_TOKEN_STRING,
    FFS_TOKEN_SYMBOL,
} ffs_token_form;

typedef struct ffs_token {
    ffs_token_form form;
    cairn_kind kind;  /* of a number or a character constant, by C's rules */
    uint32_t at, end; /* in the source; those of a macro's name, for the tokens that replace it */
    uint32_t size;    /* of `text`, since a string may hold NULs */
    const char *text; /* as it is spelt; for a string, what it stands for */
    union {
        uint64_t integer;
        long double real;
    };
} ffs_token;

typedef CM_ARRAY(ffs_token) ffs_tokens;

static inline bool ffs_spells(const ffs_token *token, const char *text)
{
    return (token->form == FFS_TOKEN_NAME || token->form == FFS_TOKEN_SYMBOL) &&
           strcmp(token->text, text) == 0;
}

/* Passes over a BOM, comments, `#pragma once` and `#include`; obeys conditions; replaces
 * macros that take no arguments; and joins adjacent strings. The last token is FFS_TOKEN_END. Texts
 * go in `arena`, and the caller frees tokens->at, whatever the status. */
cairn_status ffs_tokenize(const ffs_source *source, cm_arena *arena, ffs_tokens *tokens);

#endif
