#include "ffs/text/schema.h"

#include "ffs/text/parser.h"
#include "ffs/type.h"

#include <inttypes.h>
#include <stdio.h>

static cairn_status parse(ffs_parser *p)
{
    CM_TRY(ffs_parse_declarations(p));
    return ffs_build_types(p);
}

cairn_status cairn_type_parse(const char *text, cairn_type **type)
{
    CM_NEED(text && type);

    ffs_parser p = {.source = {.name = "types", .text = text}};
    cairn_status status = parse(&p);

    if (status == CAIRN_OK && !p.last)
        status = ffs_unexpected(&p, "a structure, as in 'struct point { double x, y; };'");
    *type = status == CAIRN_OK ? ffs_type_hold(p.last->type) : NULL;
    ffs_parser_clear(&p);
    return status;
}

static cairn_status add(cairn_schema *schema, const cairn_type *type)
{
    if (cm_map_get(&schema->by_id, cairn_type_id(type)))
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(&schema->types, 1));
    CM_TRY(cm_map_put(&schema->by_id, cairn_type_id(type), (void *)type));
    return CM_PUSH(&schema->types, ffs_type_hold(type));
}

static cairn_status add_alias(cairn_schema *schema, const char *name, const ffs_definition *of)
{
    if (!name || !of || !of->type)
        return CAIRN_OK;

    char *kept = cm_arena_text(&schema->arena, name, strlen(name));
    void *type = cm_map_get(&schema->by_id, cairn_type_id(of->type));

    return kept ? cm_map_put_name(&schema->aliases, kept, type) : cm_fail_memory();
}

static cairn_status fill_from_text(cairn_schema *schema, ffs_parser *p)
{
    CM_TRY(parse(p));
    for (size_t i = 0; i < p->completed.count; i++) {
        const ffs_definition *definition = p->completed.at[i];

        if (definition->type)
            CM_TRY(add(schema, definition->type));
        CM_TRY(add_alias(schema, definition->tag, definition));
    }
    for (size_t i = 0; i < p->typedefs.capacity; i++) {
        const ffs_ctype *ctype = p->typedefs.entries[i].value;

        if (ctype)
            CM_TRY(add_alias(schema, p->typedefs.entries[i].name, ctype->definition));
    }
    return CAIRN_OK;
}

static cairn_status hand_over(cairn_schema *made, cairn_status status, cairn_schema **schema)
{
    *schema = status == CAIRN_OK ? made : NULL;
    if (status != CAIRN_OK)
        cairn_schema_free(made);
    return status;
}

cairn_status cairn_schema_parse(const char *text, const char *name, cairn_schema **schema)
{
    CM_NEED(text && schema);

    ffs_parser p = {.source = {.name = name ? name : "types", .text = text}};
    cairn_schema *made = calloc(1, sizeof *made);
    cairn_status status = made ? fill_from_text(made, &p) : cm_fail_memory();

    ffs_parser_clear(&p);
    return hand_over(made, status, schema);
}

typedef struct visit {
    const cairn_type *type;
    size_t field;
} visit;

/* Pointers can chain any number of types, so the search keeps its own stack. */
typedef struct search {
    CM_ARRAY(visit) stack;
    cm_map seen;
} search;

static cairn_status enter(search *s, const cairn_type *type)
{
    if (!type || cm_map_get(&s->seen, cairn_type_id(type)))
        return CAIRN_OK;
    CM_TRY(cm_map_put(&s->seen, cairn_type_id(type), (void *)type));
    return CM_PUSH(&s->stack, (visit){type, 0});
}

bool ffs_is_inline(const cairn_shape *shape)
{
    for (size_t d = 0; d < shape->rank; d++) {
        if (shape->dimensions[d].indirect)
            return false;
    }
    return !shape->pointer;
}

/* Within a cycle, the search may leave a structure before one that it contains. */
static cairn_status add_after_contents(cairn_schema *schema, const cairn_type *type)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(type, &count);

    if (cm_map_get(&schema->by_id, cairn_type_id(type)))
        return CAIRN_OK;
    for (const cairn_field *field = fields; count-- > 0; field++) {
        if (field->kind == CAIRN_ENUM ||
            (field->type && ffs_is_inline(cairn_field_shape(type, field))))
            CM_TRY(add_after_contents(schema, field->type));
    }
    return add(schema, type);
}

static cairn_status gather(cairn_schema *schema, search *s, const cairn_type *type)
{
    if (!type)
        return cm_fail(CAIRN_INVALID, "cairn_schema_create was given a NULL type");
    CM_TRY(enter(s, type));
    while (s->stack.count > 0) {
        visit *top = &s->stack.at[s->stack.count - 1];
        size_t count;
        const cairn_field *fields = cairn_type_fields(top->type, &count);

        if (top->field < count)
            CM_TRY(enter(s, fields[top->field++].type));
        else
            CM_TRY(add_after_contents(schema, s->stack.at[--s->stack.count].type));
    }
    return CAIRN_OK;
}

cairn_status ffs_schema_gather(cairn_schema *schema, const cairn_type *const *types, size_t count)
{
    search s = {0};
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; status == CAIRN_OK && i < count; i++)
        status = gather(schema, &s, types[i]);
    free(s.stack.at);
    cm_map_free(&s.seen);
    return status;
}

cairn_status cairn_schema_create(const cairn_type *const *types, size_t count,
                                 cairn_schema **schema)
{
    CM_NEED((types || count == 0) && schema);

    cairn_schema *made = calloc(1, sizeof *made);

    return hand_over(made, made ? ffs_schema_gather(made, types, count) : cm_fail_memory(), schema);
}

void cairn_schema_free(cairn_schema *schema)
{
    if (!schema)
        return;
    for (size_t i = 0; i < schema->types.count; i++)
        cairn_type_release(schema->types.at[i]);
    free(schema->types.at);
    cm_map_free(&schema->by_id);
    cm_map_free(&schema->aliases);
    cm_arena_free(&schema->arena);
    free(schema);
}

const cairn_type *cairn_schema_at(const cairn_schema *schema, size_t index)
{
    return schema && index < schema->types.count ? schema->types.at[index] : NULL;
}

static cairn_status refuse_missing(const cairn_schema *schema, const char *name)
{
    cm_guess guess = {.typed = name};
    char hint[96];

    ffs_guess_among(&guess, &schema->aliases);
    for (size_t i = 0; i < schema->types.count; i++) {
        const char *known = cairn_type_name(schema->types.at[i]);

        cm_guess_consider(&guess, known, strlen(known));
    }
    return cm_fail(CAIRN_NOT_FOUND, "there is no type \"%s\"%s", name, cm_guess_hint(&guess, hint));
}

cairn_status cairn_schema_find(const cairn_schema *schema, const char *name,
                               const cairn_type **type)
{
    CM_NEED(schema && name && type);

    char ids[256] = "";
    size_t matches = 0, used = 0;

    *type = cm_map_get_name(&schema->aliases, name);
    if (!*type && strlen(name) == 16 && strspn(name, "0123456789abcdef") == 16)
        *type = cm_map_get(&schema->by_id, strtoull(name, NULL, 16));
    if (*type)
        return CAIRN_OK;
    for (size_t i = 0; i < schema->types.count; i++) {
        if (strcmp(cairn_type_name(schema->types.at[i]), name) != 0)
            continue;
        *type = matches++ ? NULL : schema->types.at[i];
        if (used + 18 < sizeof ids)
            used += (size_t)sprintf(ids + used, " %016" PRIx64, cairn_type_id(schema->types.at[i]));
    }
    if (matches > 1)
        return cm_fail(CAIRN_INVALID, "%zu types are named \"%s\"; choose one by its id:%s",
                       matches, name, ids);
    return matches ? CAIRN_OK : refuse_missing(schema, name);
}
