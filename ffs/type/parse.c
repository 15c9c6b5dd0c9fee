/* Turns a description that is not trusted back into the calls that make a type. Each byte is
 * handled once for each type that encloses it, so the work is linear in the size. */
#include "cm/base/array.h"
#include "ffs/number.h"
#include "ffs/type/build.h"
#include "ffs/type/description.h"

#define malformed(...) cm_fail(CAIRN_CORRUPT, __VA_ARGS__)

typedef struct parser {
    const char *at;
    const char *end;
    size_t depth;
    ffs_machine machine;
    const char *name; /* of the type that is being read */
    CM_ARRAY(cairn_type *) nested;
    size_t first_nested; /* those before it are of earlier structures */
    CM_ARRAY(cairn_structure) structures;
    cairn_enumerator *enumerators;
} parser;

static cairn_status parse(ffs_span description, size_t depth, cairn_type **type);

static size_t left(const parser *p)
{
    return (size_t)(p->end - p->at);
}

static cairn_status take_bits(parser *p, uint64_t *bits)
{
    *bits = 0;
    for (size_t shift = 0; shift < 64; shift += 7) {
        if (!left(p))
            return malformed("it ends early");

        uint8_t byte = (uint8_t)*p->at++;

        *bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return CAIRN_OK;
    }
    return malformed("a number in it is too long");
}

static cairn_status take_number(parser *p, size_t *number)
{
    uint64_t bits;

    CM_TRY(take_bits(p, &bits));
    *number = (size_t)CM_MIN(bits, SIZE_MAX);
    return CAIRN_OK;
}

/* Takes the number of things that follow, each of which has `least` bytes or more. */
static cairn_status take_count(parser *p, size_t least, size_t *count)
{
    CM_TRY(take_number(p, count));
    return *count <= left(p) / least ? CAIRN_OK : malformed("it ends early");
}

static cairn_status take_text(parser *p, const char **text)
{
    const char *nul = memchr(p->at, '\0', left(p));

    if (!nul)
        return malformed("it ends early");
    *text = p->at;
    p->at = nul + 1;
    return CAIRN_OK;
}

static cairn_status take_name(parser *p, const char **name)
{
    CM_TRY(take_text(p, name));
    for (const char *c = *name; *c; c++) {
        if ((uint8_t)*c < ' ')
            return malformed("a name in it has a control character");
    }
    return CAIRN_OK;
}

static cairn_status take_heading(parser *p, size_t *form)
{
    size_t order, word;

    CM_TRY(take_number(p, form));
    if (*form == 0)
        return malformed("it has no form");
    if (*form > FFS_DESCRIBES_ENUM)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "a type's description has the form %zu, which needs a newer Cairn", *form);
    CM_TRY(take_number(p, &order));
    CM_TRY(take_number(p, &word));
    CM_TRY(take_name(p, &p->name));
    if (order != FFS_LITTLE_ENDIAN && order != FFS_BIG_ENDIAN)
        return malformed("it has the unknown byte order %zu", order);
    if (word != 4 && word != 8)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "type '%s' is from a machine with a word size of %zu bytes, not 4 or 8",
                       p->name, word);
    p->machine.swapped = order != FFS_BYTE_ORDER;
    p->machine.word = (uint8_t)word;
    return CAIRN_OK;
}

static cairn_status take_nested(parser *p)
{
    size_t count, size;

    CM_TRY(take_count(p, 8, &count));
    CM_TRY(CM_RESERVE(&p->nested, count + 1));
    p->first_nested = p->nested.count;
    for (size_t i = 0; i < count; i++) {
        cairn_type **next = &p->nested.at[p->nested.count];

        CM_TRY(take_count(p, 1, &size));
        CM_TRY(parse((ffs_span){p->at, size}, p->depth + 1, next));
        p->nested.count++;
        p->at += size;
        if (i > 0 && next[-1]->id >= next[0]->id)
            return malformed("its nested types are out of order");
    }
    return CAIRN_OK;
}

static cairn_status too_new(const parser *p, const cairn_field *field, const char *what,
                            size_t code)
{
    return cm_fail(CAIRN_UNSUPPORTED,
                   "type '%s': field '%s' has the %s %zu, which needs a newer Cairn", p->name,
                   field->name, what, code);
}

static cairn_status take_long_double(parser *p, const cairn_field *field)
{
    size_t size, digits;

    CM_TRY(take_number(p, &size));
    CM_TRY(take_number(p, &digits));
    p->machine.long_double_size = (uint8_t)size;
    p->machine.long_double_digits = (uint8_t)digits;
    if (ffs_can_load_long_double(p->machine))
        return CAIRN_OK;
    return cm_fail(CAIRN_UNSUPPORTED,
                   "type '%s': field '%s' is a long double of %zu binary digits in %zu bytes, "
                   "which is no format that Cairn knows",
                   p->name, field->name, digits, size);
}

static cairn_status take_kind(parser *p, cairn_field *field)
{
    size_t kind, index;

    CM_TRY(take_number(p, &kind));
    if (kind == FFS_KIND_RELATIVE) {
        field->kind = CAIRN_RECORD;
        return take_name(p, &field->type_name);
    }
    if (kind > CAIRN_ENUM)
        return too_new(p, field, "kind", kind);
    field->kind = (cairn_kind)kind;
    if (kind == CAIRN_RECORD || kind == CAIRN_ENUM) {
        CM_TRY(take_number(p, &index));
        if (index >= p->nested.count - p->first_nested)
            return malformed("the type of field '%s' is missing", field->name);
        field->type = p->nested.at[p->first_nested + index];
    }
    return kind == CAIRN_LONG_DOUBLE ? take_long_double(p, field) : CAIRN_OK;
}

static cairn_status take_field(parser *p, cairn_field *field)
{
    size_t code;

    CM_TRY(take_name(p, &field->name));
    CM_TRY(take_number(p, &field->offset));
    CM_TRY(take_kind(p, field));
    CM_TRY(take_number(p, &code));
    if (code >= 2 * FFS_WITH_FALLBACK)
        return too_new(p, field, "shape", code);

    size_t shape = code % FFS_WITH_FALLBACK;

    if (shape == FFS_FIXED)
        CM_TRY(take_number(p, &field->count));
    else if (shape != FFS_SINGLE)
        CM_TRY(take_name(p, shape == FFS_DYNAMIC ? &field->length : &field->shape));
    return code >= FFS_WITH_FALLBACK ? take_text(p, &field->fallback) : CAIRN_OK;
}

static cairn_status take_structure(parser *p)
{
    size_t size, count;

    CM_TRY(take_number(p, &size));
    CM_TRY(take_nested(p));
    CM_TRY(take_count(p, 5, &count));
    CM_TRY(CM_RESERVE(&p->structures, 1));

    cairn_field *fields = calloc(CM_MAX(count, 1), sizeof *fields);

    if (!fields)
        return cm_fail_memory();
    p->structures.at[p->structures.count++] = (cairn_structure){p->name, size, fields, count};
    for (size_t i = 0; i < count; i++)
        CM_TRY(take_field(p, &fields[i]));
    return CAIRN_OK;
}

/* Whatever makes a type refuse its description, but for want of memory, is the fault of that. */
static cairn_status judge(cairn_status status)
{
    return status == CAIRN_OK || status == CAIRN_NO_MEMORY ? status : CAIRN_CORRUPT;
}

/* The type's own structure comes first, and then the rest of its family. */
static cairn_status take_family(parser *p, cairn_type **type)
{
    cairn_type *types[FFS_MAX_FAMILY];
    size_t form;

    CM_TRY(take_structure(p));
    while (left(p) && *p->at == FFS_DESCRIBES_STRUCTURE && p->structures.count < FFS_MAX_FAMILY) {
        CM_TRY(take_heading(p, &form));
        CM_TRY(take_structure(p));
    }

    ffs_set set = {p->machine, true, p->structures.at, p->structures.count, .types = types};

    CM_TRY(judge(ffs_set_build(&set)));
    *type = types[0];
    for (size_t i = 1; i < set.count; i++)
        cairn_type_release(types[i]);
    return CAIRN_OK;
}

static cairn_status take_enum(parser *p, cairn_type **type)
{
    size_t kind, count;
    uint64_t bits;

    CM_TRY(take_number(p, &kind));
    CM_TRY(take_count(p, 3, &count));
    p->enumerators = calloc(count + 1, sizeof *p->enumerators);
    if (!p->enumerators)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++) {
        CM_TRY(take_name(p, &p->enumerators[i].name));
        CM_TRY(take_bits(p, &bits));
        p->enumerators[i].value = (int64_t)bits;
    }
    return judge(ffs_enum_build(p->machine, p->name, (cairn_kind)CM_MIN(kind, CAIRN_ENUM),
                                p->enumerators, count, type));
}

static cairn_status take_type(parser *p, cairn_type **type)
{
    size_t form;

    if (p->depth > FFS_MAX_DEPTH)
        return malformed("it nests types more than %d deep", FFS_MAX_DEPTH);
    CM_TRY(take_heading(p, &form));
    return form == FFS_DESCRIBES_ENUM ? take_enum(p, type) : take_family(p, type);
}

static cairn_status parse(ffs_span description, size_t depth, cairn_type **type)
{
    const char *start = description.data;
    parser p = {start, start + description.size, depth, .machine = FFS_THIS_MACHINE};
    cairn_status status = take_type(&p, type);

    for (size_t i = 0; i < p.nested.count; i++)
        cairn_type_release(p.nested.at[i]);
    for (size_t i = 0; i < p.structures.count; i++)
        free((void *)p.structures.at[i].fields);
    free(p.nested.at);
    free(p.structures.at);
    free(p.enumerators);

    /* This refuses spare bytes, unused types and numbers that are padded or too large. */
    if (status == CAIRN_OK && !ffs_same_description(description, (*type)->description)) {
        cairn_type_release(*type);
        *type = NULL;
        return malformed("it is not in canonical form");
    }
    return status;
}

/* Works on a copy, in case the bytes lie in memory that their sender can still write. */
static cairn_status parse_copy(ffs_span description, cairn_type **type)
{
    if (description.size == 0 || description.size > FFS_MAX_DESCRIPTION)
        return malformed("it has %zu bytes, and must have from 1 to %d", description.size,
                         FFS_MAX_DESCRIPTION);

    void *copy = malloc(description.size);

    if (!copy)
        return cm_fail_memory();
    memcpy(copy, description.data, description.size);

    cairn_status status = parse((ffs_span){copy, description.size}, 1, type);

    free(copy);
    return status;
}

cairn_status ffs_type_parse(ffs_span description, cairn_type **type)
{
    *type = NULL;

    cairn_status status = parse_copy(description, type);

    if (status == CAIRN_CORRUPT)
        return malformed("a type's description is malformed: %s", cairn_last_error());
    return status;
}
