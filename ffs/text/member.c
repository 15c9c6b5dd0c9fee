/* Turns a structure's members into fields, at the offsets that the C compiler gives them. */
#include "ffs/text/parser.h"

#include "ffs/type.h"

#include <stdio.h>
#include <strings.h>

typedef struct scope {
    ffs_parser *p;
    ffs_definition *structure;
    cm_map members;             /* by identifier */
    const ffs_cmember *integer; /* the first that could be a length, if any */
    const ffs_cmember *counter; /* the first that is named like a length */
} scope;

static bool is_integer(const ffs_cmember *member)
{
    return member->ctype->kind >= CAIRN_INT8 && member->ctype->kind <= CAIRN_UINT64;
}

static bool is_char_pointer(const ffs_ctype *link)
{
    return link->form == FFS_CTYPE_POINTER && link->of->kind == CAIRN_CHAR;
}

static cairn_status find_length(scope *s, const ffs_token *token, const char **name)
{
    const ffs_cmember *length = cm_map_get_name(&s->members, token->text);
    cm_guess guess = {.typed = token->text};
    char hint[96];

    if (!length) {
        ffs_guess_among(&guess, &s->members);
        ffs_guess_among(&guess, &s->p->constants);
        return ffs_refuse(s->p, token, "'%.60s' is neither a member nor a constant%s", token->text,
                          cm_guess_hint(&guess, hint));
    }
    if (!is_integer(length))
        return ffs_refuse(s->p, token, "'%.60s' is no single integer, so it cannot be a length",
                          token->text);
    *name = length->field.name;
    return CAIRN_OK;
}

static cairn_status check_link(scope *s, const ffs_cmember *member, const ffs_ctype *link)
{
    const char *name = member->token->text;

    if (link->form == FFS_CTYPE_FUNCTION)
        return ffs_refuse(s->p, member->token, "a pointer to a function cannot be described");
    if (link->form == FFS_CTYPE_VOID)
        return ffs_refuse(
            s->p, member->token,
            "a void pointer cannot be described; for n bytes, write 'uint8_t %.60s[n]'", name);
    if (link->form == FFS_CTYPE_ARRAY && !link->count && !link->length)
        return ffs_refuse(s->p, member->token,
                          "a flexible array cannot be described; make it a pointer, and write "
                          "'%.60s[n]' if the member n is its length",
                          name);
    if (link->form == FFS_CTYPE_POINTER && link->of->form == FFS_CTYPE_POINTER &&
        !is_char_pointer(link->of))
        return ffs_refuse(s->p, member->token,
                          "a pointer to pointers needs lengths: write '(*%.60s[rows])[columns]' "
                          "for rows of elements, or '*%.60s[n]' for pointers to one each",
                          name, name);
    return CAIRN_OK;
}

/* Writes the shape, and finds the elements. `char *` is a string, unless `single` is about it. */
static cairn_status describe(scope *s, ffs_cmember *member)
{
    char shape[FFS_MAX_DERIVATIONS * (FFS_MAX_NAME + 2) + 1], *end = shape;
    const ffs_ctype *link = member->ctype;
    const char *length = NULL;

    for (;; link = link->of) {
        CM_TRY(check_link(s, member, link));
        if (!link->of ||
            (is_char_pointer(link) && (!member->single || (end > shape && end[-1] == '*'))))
            break;
        if (link->length) {
            CM_TRY(find_length(s, link->length, &length));
            end += sprintf(end, "[%.*s]", FFS_MAX_NAME, length);
        } else {
            end += link->count ? sprintf(end, "[%zu]", link->count) : sprintf(end, "*");
        }
    }
    member->field.kind = link->of ? CAIRN_STRING : link->kind;
    member->definition = link->definition;
    /* Unlike a shape, `length` can hold any name. */
    if (member->ctype->length && member->ctype->of == link)
        member->field.length = length;
    else if (end > shape && !(member->field.shape = ffs_keep(s->p, shape, strlen(shape) + 1)))
        return CAIRN_NO_MEMORY;
    return CAIRN_OK;
}

bool ffs_sounds_plural(const char *name)
{
    size_t length = strlen(name);

    return strcasestr(name, "children") || strcasestr(name, "array") ||
           (length > 3 && name[length - 1] == 's' && !strchr("siu", name[length - 2]));
}

static bool sounds_like_length(const char *name)
{
    return name[0] == 'n' || name[0] == 'N' || strcasestr(name, "count") ||
           strcasestr(name, "cnt") || strcasestr(name, "num") || strcasestr(name, "len") ||
           strcasestr(name, "size");
}

/* Beside an integer that could be its length, a pointer to a structure must look like a link. */
static bool is_link(const scope *s, const char *name, const ffs_definition *target)
{
    if (ffs_among(name, " next prev previous head tail first last root parent left right "))
        return true;
    if (ffs_sounds_plural(name))
        return false;
    return target == s->structure || (!s->counter && (!target->complete || target->linked));
}

/* Whether a pointer that would carry a fixed amount may be what C leaves unsaid: an array. */
static bool may_be_array(const scope *s, const ffs_cmember *member, const ffs_ctype *pointer)
{
    const ffs_ctype *target = pointer->of;

    if (target->kind == CAIRN_RECORD)
        return pointer == member->ctype && s->integer &&
               !is_link(s, member->token->text, target->definition);
    if (member->field.kind == CAIRN_STRING && is_char_pointer(pointer))
        return false;
    while (target->form == FFS_CTYPE_ARRAY && target->count > 0)
        target = target->of;
    return target->form != FFS_CTYPE_ARRAY;
}

/* A pasted `int n; double *x;` must not quietly send one element of many. */
static cairn_status check_pointers(scope *s, const ffs_cmember *member)
{
    const ffs_cmember *length = s->counter ? s->counter : s->integer;
    const char *name = member->token->text, *n = length ? length->token->text : "n";

    for (const ffs_ctype *link = member->ctype; link && !member->single; link = link->of) {
        if (link->form != FFS_CTYPE_POINTER || !may_be_array(s, member, link))
            continue;
        if (link == member->ctype && link->of->count)
            return ffs_refuse(s->p, member->token,
                              "how many rows does '%.40s' point to? Write '%.40s[%.40s][%zu]'",
                              name, name, n, link->of->count);
        if (link == member->ctype)
            return ffs_refuse(s->p, member->token,
                              "how many elements does '%.40s' point to? Write '%.40s[%.40s]' in "
                              "place of '*%.40s' for an array, or begin with 'single', as in "
                              "'single T *%.40s', for one",
                              name, name, n, name, name);
        return ffs_refuse(s->p, member->token,
                          "how many elements does each of '%.40s' point to? Write "
                          "'(*%.40s[...])[%.40s]' for arrays, or begin with 'single' for one each",
                          name, name, n);
    }
    return CAIRN_OK;
}

static cairn_status place(scope *s, ffs_cmember *member)
{
    ffs_definition *structure = s->structure;
    size_t size, alignment;

    CM_TRY(ffs_measure_ctype(s->p, member->token, member->ctype, &size, &alignment));
    member->field.offset = cm_round_up(structure->size, alignment);
    if (member->field.offset > PTRDIFF_MAX - size)
        return ffs_refuse(s->p, member->token, "this makes the structure larger than any memory");
    structure->size = member->field.offset + size;
    structure->alignment = CM_MAX(structure->alignment, alignment);
    structure->linked |= member->definition && !member->definition->complete;
    return CAIRN_OK;
}

static cairn_status lay_out(scope *s, ffs_cmember *first, const ffs_cmember *end)
{
    for (ffs_cmember *member = first; member < end; member++) {
        if (cm_map_get_name(&s->members, member->token->text))
            return ffs_refuse(s->p, member->token, "'%.60s' is declared twice",
                              member->token->text);
        CM_TRY(cm_map_put_name(&s->members, member->token->text, member));
    }
    for (ffs_cmember *member = first; member < end; member++) {
        CM_TRY(describe(s, member));
        CM_TRY(place(s, member));
    }
    for (const ffs_cmember *member = end; member-- > first;) {
        if (is_integer(member))
            s->integer = member;
        if (is_integer(member) && sounds_like_length(member->token->text))
            s->counter = member;
    }
    for (const ffs_cmember *member = first; member < end; member++)
        CM_TRY(check_pointers(s, member));
    s->structure->size = cm_round_up(s->structure->size, s->structure->alignment);
    return CAIRN_OK;
}

cairn_status ffs_lay_out(ffs_parser *p, ffs_definition *structure)
{
    scope s = {.p = p, .structure = structure};
    ffs_cmember *first = structure->members.at;
    cairn_status status = lay_out(&s, first, first + structure->members.count);

    cm_map_free(&s.members);
    return status;
}
