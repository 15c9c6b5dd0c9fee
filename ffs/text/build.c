/* Makes types of a text's definitions. */
#include "ffs/text/parser.h"

#include "ffs/type.h"

#include <stdio.h>

enum {
    MAX_DESCRIPTIONS = 256 << 20 /* bytes; each type's holds those of the types within it */
};

/* Structures that must be made together, because the earlier ones point to the later. */
typedef struct batch {
    CM_ARRAY(ffs_definition *) definitions;
    CM_ARRAY(cairn_structure) structures;
    size_t reach; /* the highest index that they mention */
    size_t described;
} batch;

static const char *name_of(const ffs_definition *definition)
{
    return definition->name ? definition->name : definition->tag;
}

/* Gives the last error a place in the text. */
static cairn_status blame(ffs_parser *p, const ffs_token *token, cairn_status status)
{
    if (status == CAIRN_OK || status == CAIRN_NO_MEMORY)
        return status;
    return ffs_source_fail(status, &p->source, token->at, "%s", cairn_last_error());
}

static cairn_status refuse_undefined(ffs_parser *p, const ffs_definition *missing)
{
    cm_guess guess = {.typed = missing->tag};

    for (size_t i = 0; i < p->completed.count; i++) {
        const char *tag = p->completed.at[i]->tag;

        if (tag)
            cm_guess_consider(&guess, tag, strlen(tag));
    }
    return ffs_refuse(p, missing->token, "'%.60s' is never defined%s", missing->tag,
                      cm_guess_source_hint(&guess));
}

static cairn_status add_structure(ffs_parser *p, batch *b, ffs_definition *structure)
{
    size_t count = structure->members.count;
    cairn_field *fields = cm_arena_take(&p->arena, count * sizeof *fields);

    if (!fields)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++) {
        const ffs_definition *element = structure->members.at[i].definition;

        fields[i] = structure->members.at[i].field;
        if (!element)
            continue;
        if (!element->complete)
            return refuse_undefined(p, element);
        if (!name_of(element))
            return ffs_refuse(p, element->token, "this type needs a tag");
        fields[i].type = element->type;
        fields[i].type_name = element->type ? NULL : name_of(element);
        b->reach = CM_MAX(b->reach, element->index);
    }
    CM_TRY(CM_PUSH(&b->definitions, structure));
    return CM_PUSH(&b->structures,
                   (cairn_structure){name_of(structure), structure->size, fields, count});
}

static bool error_names(const char *what, const char *name)
{
    char words[FFS_MAX_NAME + 16];

    snprintf(words, sizeof words, "%s '%s'", what, name);
    return strstr(cairn_last_error(), words);
}

/* The place of the member, or else the structure, that the last error is about. */
static const ffs_token *culprit(const batch *b)
{
    const ffs_definition *structure = b->definitions.at[0];

    for (size_t i = 0; i < b->definitions.count; i++) {
        if (error_names("type", name_of(b->definitions.at[i])))
            structure = b->definitions.at[i];
    }
    for (size_t i = 0; i < structure->members.count; i++) {
        if (error_names("field", structure->members.at[i].field.name))
            return structure->members.at[i].token;
    }
    return structure->token;
}

static cairn_status create_batch(ffs_parser *p, batch *b)
{
    size_t count = b->structures.count;
    cairn_type **types = cm_arena_take(&p->arena, count * sizeof *types);

    if (!types)
        return cm_fail_memory();

    cairn_status status = cairn_types_create(b->structures.at, count, types);

    if (status != CAIRN_OK)
        return blame(p, culprit(b), status);
    for (size_t i = 0; i < count; i++) {
        b->definitions.at[i]->type = types[i];
        b->described += types[i]->description.size;
    }
    if (b->described > MAX_DESCRIPTIONS)
        return ffs_source_fail(CAIRN_LIMIT, &p->source, b->definitions.at[0]->token->at,
                               "the descriptions of the types up to here take more than %d MiB",
                               MAX_DESCRIPTIONS >> 20);
    b->definitions.count = b->structures.count = 0;
    return CAIRN_OK;
}

static cairn_status build(ffs_parser *p, batch *b)
{
    for (size_t i = 0; i < p->completed.count; i++) {
        ffs_definition *next = p->completed.at[i];

        if (next->kind != CAIRN_RECORD && name_of(next))
            CM_TRY(blame(p, next->token,
                         cairn_enum_create(name_of(next), next->kind, next->enumerators.at,
                                           next->enumerators.count, &next->type)));
    }
    for (size_t i = 0; i < p->completed.count; i++) {
        ffs_definition *next = p->completed.at[i];

        if (next->kind == CAIRN_RECORD && !name_of(next))
            return ffs_refuse(p, next->token, "this structure needs a tag or a typedef");
        if (next->kind == CAIRN_RECORD)
            CM_TRY(add_structure(p, b, next));
        if (b->structures.count > 0 && b->reach <= i)
            CM_TRY(create_batch(p, b));
    }
    return CAIRN_OK;
}

cairn_status ffs_build_types(ffs_parser *p)
{
    batch b = {0};
    cairn_status status = build(p, &b);

    free(b.definitions.at);
    free(b.structures.at);
    return status;
}
