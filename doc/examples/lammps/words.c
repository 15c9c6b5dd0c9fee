#include "words.h"

#include "../job/job.h"

#include <ctype.h>
#include <string.h>

#define TRIPLE "\"\"\""
#define SPACE " \t\r\n\f\v"

/* Copies a command to `out`, if that is not NULL, and returns where the next one starts. */
static const char *scan_command(const char *at, char *out)
{
    bool in_triple = false, continued = true;

    while (*at && continued) {
        const char *end = strchrnul(at, '\n'), *last = end;

        for (const char *q = at; (q = memmem(q, (size_t)(end - q), TRIPLE, 3)); q += 3)
            in_triple = !in_triple;
        while (last > at && isspace((unsigned char)last[-1]))
            last--;
        bool joined = last > at && last[-1] == '&';

        if (out) {
            out = mempcpy(out, at, (size_t)(last - at) - joined);
            if (in_triple && !joined)
                *out++ = '\n';
        }
        continued = joined || in_triple;
        at = *end ? end + 1 : end;
    }
    return at;
}

char *next_command(const char **cursor)
{
    const char *start = *cursor;

    if (!*start)
        return NULL;
    *cursor = scan_command(start, NULL);
    char *command = allocate((size_t)(*cursor - start) + 2, 1);

    scan_command(start, command);
    return command;
}

/* The length of the quote that `text` starts with. */
static size_t quote_length(const char *text)
{
    if (strncmp(text, TRIPLE, 3) == 0)
        return 3;
    return *text == '"' || *text == '\'';
}

static const char *end_of_quoted(const char *word)
{
    size_t quote = quote_length(word);
    const char *close = quote == 3 ? strstr(word + 3, TRIPLE) : strchr(word + 1, *word);

    if (!close)
        job_fail(1, "the script does not close this quote: %.60s", word);
    return close + quote;
}

/* The formula in $(...) may hold spaces. */
static const char *end_of_plain(const char *word)
{
    const char *at = word;

    for (int depth = 0; *at && *at != '#' && (depth > 0 || !strchr(SPACE, *at)); at++) {
        if (*at == '(' && (depth > 0 || (at > word && at[-1] == '$')))
            depth++;
        else if (*at == ')' && depth > 0)
            depth--;
    }
    return at;
}

char *next_word(const char **cursor)
{
    const char *word = *cursor + strspn(*cursor, SPACE);

    if (!*word || *word == '#')
        return NULL;
    *cursor = is_quoted(word) ? end_of_quoted(word) : end_of_plain(word);
    return format_text("%.*s", (int)(*cursor - word), word);
}

bool is_quoted(const char *word)
{
    return quote_length(word) > 0;
}

char *unquote(char *word)
{
    if (word && is_quoted(word)) {
        size_t quote = quote_length(word), length = strlen(word) - 2 * quote;

        memmove(word, word + quote, length);
        word[length] = '\0';
    }
    return word;
}
