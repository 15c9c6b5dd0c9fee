/* Turns a structure's members into fields, at the offsets that the C compiler gives them. */
#include "ffs/text/parser.h"

#include "ffs/type.h"

#include <stdio.h>
#include <strings.h>

typedef struct scope {
    ffs_parser *p;
    ffs_definition *structure;
    cm_map members;           /* by identifier */
    cm_map lengths;           /* the members that some array has as a length, by identifier */
    const ffs_cmember *count; /* the first that is a length or is named like one, if any */
    const ffs_cmember *spare; /* the first of those that is no array's length */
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

    if (!length) {
        ffs_guess_among(&guess, &s->members);
        ffs_guess_among(&guess, &s->p->constants);
        return ffs_refuse(s->p, token, "'%.60s' is neither a member nor a constant%s", token->text,
                          cm_guess_source_hint(&guess));
    }
    if (!is_integer(length))
        return ffs_refuse(s->p, token, "'%.60s' is no single integer, so it cannot be a length",
                          token->text);
    *name = length->field.name;
    return cm_map_put_name(&s->lengths, token->text, (void *)length);
}

static cairn_status check_link(scope *s, const ffs_cmember *member, const ffs_ctype *link)
{
    const char *name = member->token->text;

    if (link->constant && cm_map_get_name(&s->members, link->constant->text))
        return ffs_refuse(s->p, link->constant,
                          "'%.60s' is both a member and a constant; rename one",
                          link->constant->text);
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

bool ffs_names_count(const char *name)
{
    static const char *const words[] = {"count", "cnt", "num", "len", "size", "bytes", "degree"};

    for (size_t i = 0; i < CM_COUNT(words); i++) {
        if (strcasestr(name, words[i]))
            return true;
    }
    return name[0] == 'n' || name[0] == 'N';
}

/* Whether a pointer that would carry a fixed amount may be what C leaves unsaid: an array. Under a
 * length, as in `node *adj[n]`, the text has already been thought about. */
static bool may_be_array(const scope *s, const ffs_cmember *member, const ffs_ctype *pointer,
                         bool under_length)
{
    const ffs_ctype *target = pointer->of;

    if (target->kind == CAIRN_RECORD)
        return !under_length && (target->definition != s->structure || s->count);
    if (member->field.kind == CAIRN_STRING && is_char_pointer(pointer))
        return !under_length && s->spare;
    while (target->form == FFS_CTYPE_ARRAY && target->count > 0)
        target = target->of;
    return target->form != FFS_CTYPE_ARRAY;
}

static cairn_status refuse_pointer(scope *s, const ffs_cmember *member, const ffs_ctype *link)
{
    const ffs_cmember *length = s->spare ? s->spare : s->count;
    const char *name = member->token->text, *n = length ? length->token->text : "n";
    const char *otherwise = is_char_pointer(link) ? "'string' in place of 'char *' for text"
                                                  : "'single' before the type for just one";

    if (link != member->ctype)
        return ffs_refuse(s->p, member->token,
                          "how many elements does each of '%.40s' point to? Write "
                          "'(*%.40s[...])[%.40s]' for arrays, or %s",
                          name, name, n, otherwise);
    if (link->of->count)
        return ffs_refuse(s->p, member->token,
                          "how many rows does '%.40s' point to? Write '%.40s[%.40s][%zu]'", name,
                          name, n, link->of->count);
    return ffs_refuse(s->p, member->token,
                      "how many elements does '%.40s' point to? Write '%.40s[%.40s]' in place of "
                      "'*%.40s' for an array, or %s",
                      name, name, n, name, otherwise);
}

/* A pasted `int n; double *x;` must not quietly send one element of many. */
static cairn_status check_pointers(scope *s, const ffs_cmember *member)
{
    bool under_length = false;

    for (const ffs_ctype *link = member->ctype; link && !member->single; link = link->of) {
        under_length |= link->length != NULL;
        if (link->form == FFS_CTYPE_POINTER && may_be_array(s, member, link, under_length))
            return refuse_pointer(s, member, link);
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
        if (cm_map_get_name(&s->lengths, member->token->text))
            s->count = member;
        else if (is_integer(member) && ffs_names_count(member->token->text))
            s->count = s->spare = member;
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
    cm_map_free(&s.lengths);
    return status;
}
