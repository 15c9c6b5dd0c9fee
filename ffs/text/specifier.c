/* The words that begin a declaration, such as "const unsigned long" or "struct atom". */
#include "ffs/text/parser.h"

#include <cairn/fields.h>

#include <stdio.h>
#include <sys/types.h>

typedef struct spelling {
    const char *words;
    cairn_kind kind;
} spelling;

#define SPELLING(...)                                                                              \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define AS_IN_C(...) SPELLING(#__VA_ARGS__, CAIRN_KIND_OF(__VA_ARGS__))
#define OF_WIDTH(bits)                                                                             \
    AS_IN_C(int##bits##_t), AS_IN_C(uint##bits##_t), AS_IN_C(int_least##bits##_t),                 \
        AS_IN_C(uint_least##bits##_t), AS_IN_C(int_fast##bits##_t), AS_IN_C(uint_fast##bits##_t)

/* The text may define any of these for itself. */
static const spelling library_names[] = {
    OF_WIDTH(8),
    OF_WIDTH(16),
    OF_WIDTH(32),
    OF_WIDTH(64),
    AS_IN_C(intmax_t),
    AS_IN_C(uintmax_t),
    AS_IN_C(intptr_t),
    AS_IN_C(uintptr_t),
    AS_IN_C(size_t),
    AS_IN_C(ptrdiff_t),
    AS_IN_C(ssize_t),
    AS_IN_C(off_t),
    AS_IN_C(time_t),
    AS_IN_C(pid_t),
    AS_IN_C(uid_t),
    AS_IN_C(gid_t),
    AS_IN_C(wchar_t),
    {"bool", CAIRN_BOOL},
    {"string", CAIRN_STRING},
};

/* A type's keywords may come in any order. They are looked up in this one. */
static const char *const keywords[] = {"signed", "unsigned", "short",    "long",  "char", "int",
                                       "float",  "double",   "_Complex", "_Bool", "void"};

#define EITHER_SIGN(...)                                                                           \
    AS_IN_C(__VA_ARGS__), AS_IN_C(signed __VA_ARGS__), AS_IN_C(unsigned __VA_ARGS__)

static const spelling keyword_types[] = {
    EITHER_SIGN(char),        EITHER_SIGN(short),
    EITHER_SIGN(short int),   EITHER_SIGN(int),
    EITHER_SIGN(long),        EITHER_SIGN(long int),
    EITHER_SIGN(long long),   EITHER_SIGN(long long int),
    AS_IN_C(signed),          AS_IN_C(unsigned),
    AS_IN_C(float),           AS_IN_C(double),
    AS_IN_C(long double),     AS_IN_C(float _Complex),
    AS_IN_C(double _Complex), AS_IN_C(_Bool),
};

static cairn_kind look_up(const spelling *table, size_t count, const char *words)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(table[i].words, words) == 0)
            return table[i].kind;
    }
    return 0;
}

static cairn_kind library_kind(const char *name)
{
    return look_up(library_names, CM_COUNT(library_names), name);
}

bool ffs_is_type_word(const char *word)
{
    return ffs_is_keyword(word) || library_kind(word) || ffs_among(word, " complex single ");
}

bool ffs_starts_type(const ffs_parser *p)
{
    const char *word = p->next->text;

    return p->next->form == FFS_TOKEN_NAME && !ffs_spells(p->next, "sizeof") &&
           !cm_map_get_name(&p->constants, word) &&
           (ffs_is_type_word(word) || cm_map_get_name(&p->typedefs, word));
}

cairn_status ffs_skip_qualifiers(ffs_parser *p)
{
    for (; p->next->form == FFS_TOKEN_NAME; p->next++) {
        if (ffs_among(p->next->text, " __attribute__ _Alignas alignas _Atomic "))
            return ffs_refuse(p, p->next,
                              "%s can change a layout, and is not supported; describe this "
                              "structure with a field table",
                              p->next->text);
        if (!ffs_among(p->next->text, " const volatile restrict __restrict __restrict__ "))
            break;
    }
    return CAIRN_OK;
}

/* The next token's place in `keywords`, or -1. `complex` is one only as part of a type. */
static int next_keyword(const ffs_parser *p)
{
    const ffs_token *token = p->next;
    bool complex = ffs_spells(token, "complex") && !cm_map_get_name(&p->typedefs, "complex") &&
                   (token[1].form == FFS_TOKEN_NAME || ffs_spells(token + 1, "*") ||
                    ffs_spells(token + 1, "(") || ffs_spells(token + 1, ")"));

    for (size_t i = 0; i < CM_COUNT(keywords); i++) {
        if (complex ? strcmp(keywords[i], "_Complex") == 0 : ffs_spells(token, keywords[i]))
            return (int)i;
    }
    return -1;
}

static cairn_status parse_keywords(ffs_parser *p, ffs_ctype *ctype)
{
    const ffs_token *first = p->next;
    size_t counts[CM_COUNT(keywords)] = {0}, used = 0;
    char words[64] = "";

    for (int keyword; (keyword = next_keyword(p)) >= 0;) {
        counts[keyword]++;
        p->next++;
        CM_TRY(ffs_skip_qualifiers(p));
    }
    for (size_t i = 0; i < CM_COUNT(keywords); i++) {
        for (size_t n = 0; n < counts[i] && used < sizeof words; n++)
            used += (size_t)snprintf(words + used, sizeof words - used, " %s", keywords[i]);
    }
    if (strcmp(words, " void") == 0)
        ctype->form = FFS_CTYPE_VOID;
    else if (!(ctype->kind = look_up(keyword_types, CM_COUNT(keyword_types), words + 1)))
        return ffs_refuse(p, first, "'%s' is not a type that a record can hold", words + 1);
    return CAIRN_OK;
}

static cairn_status refuse_unknown(ffs_parser *p, const ffs_token *name)
{
    static const char *const others[] = {"struct", "typedef", "enum", "const", "single"};
    cm_guess guess = {.typed = name->text};

    ffs_guess_among(&guess, &p->typedefs);
    ffs_guess_among(&guess, &p->tags);
    for (size_t i = 0; i < CM_COUNT(keywords); i++)
        cm_guess_consider(&guess, keywords[i], strlen(keywords[i]));
    for (size_t i = 0; i < CM_COUNT(library_names); i++)
        cm_guess_consider(&guess, library_names[i].words, strlen(library_names[i].words));
    for (size_t i = 0; i < CM_COUNT(others); i++)
        cm_guess_consider(&guess, others[i], strlen(others[i]));
    if (!guess.best[0] && ffs_spells(name + 1, "*"))
        return ffs_refuse(p, name,
                          "there is no type '%.60s'; if it comes later, write 'struct %.60s'",
                          name->text, name->text);
    return ffs_refuse(p, name, "there is no type '%.60s'%s", name->text,
                      cm_guess_source_hint(&guess));
}

/* As in C++, a tag alone names its type. */
static cairn_status parse_name(ffs_parser *p, ffs_ctype *ctype)
{
    const ffs_token *name = ffs_accept_identifier(p);

    if (!name)
        return ffs_unexpected(p, "a type");

    const ffs_ctype *defined = cm_map_get_name(&p->typedefs, name->text);

    if (defined)
        *ctype = *defined;
    else if (!(ctype->definition = cm_map_get_name(&p->tags, name->text)) &&
             !(ctype->kind = library_kind(name->text)))
        return refuse_unknown(p, name);
    return CAIRN_OK;
}

cairn_status ffs_parse_specifier(ffs_parser *p, const ffs_ctype **ctype)
{
    ffs_ctype read = {.form = FFS_CTYPE_ELEMENT};

    CM_TRY(ffs_skip_qualifiers(p));
    if (ffs_spells(p->next, "union"))
        return ffs_refuse(p, p->next,
                          "a union cannot be described, since nothing says which member it holds");
    if (ffs_spells(p->next, "struct") || ffs_spells(p->next, "enum"))
        CM_TRY(ffs_parse_tagged(p, &read.definition));
    else if (next_keyword(p) >= 0 &&
             !(ffs_spells(p->next, "complex") && cm_map_get_name(&p->tags, "complex")))
        CM_TRY(parse_keywords(p, &read));
    else
        CM_TRY(parse_name(p, &read));
    if (read.definition)
        read.kind = read.definition->kind == CAIRN_RECORD ? CAIRN_RECORD : CAIRN_ENUM;
    *ctype = ffs_keep(p, &read, sizeof read);
    return *ctype ? ffs_skip_qualifiers(p) : CAIRN_NO_MEMORY;
}
