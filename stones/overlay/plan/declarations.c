/* A plan's types and functions. */
#include "stones/overlay/plan/checker.h"

#include "ffs/text/schema.h"
#include "ffs/text/tokens.h"
#include "ffs/type.h"

#include <stdio.h>

static size_t count_lines(const char *text)
{
    size_t count = 1;

    for (; *text; text++)
        count += *text == '\n' || (*text == '\r' && text[1] != '\n' && text[1]);
    return count;
}

/* The last error is about `count` texts that were read as one, each starting a line. It is made to
 * point at where the text in question was written. */
static cairn_status point_into(const outline *texts, size_t count, cairn_status status)
{
    placed_error error;

    if (status == CAIRN_OK || status == CAIRN_NO_MEMORY || count == 0)
        return status;
    if (!placed_error_read(cairn_last_error(), &error))
        return outline_fail(&texts->at, "%s", cairn_last_error());
    for (; count > 1 && error.line > count_lines(texts->text); count--)
        error.line -= count_lines(texts++->text);

    ffs_source source = {texts->at.file ? texts->at.file : error.name, texts->text, texts->at.line,
                         texts->at.column};
    const char *line = ffs_skip_lines(source.text, error.line - 1);

    return ffs_source_fail(CAIRN_INVALID, &source,
                           (size_t)(line - source.text) + ffs_column_offset(line, error.column),
                           "%s", error.message);
}

static cairn_status need_c_texts(const outline *list, const char *what)
{
    for (size_t i = 0; i < list->count; i++) {
        const outline *text = &list->items[i];

        if (text->form != OUTLINE_TEXT)
            return outline_fail(
                &text->at,
                "%s are C declarations in a \"|\" block, or {file: PATH}, or a list of those",
                what);
        if (text->text[0] && !strpbrk(text->text, " \t\n;(") && strchr(text->text, '.'))
            return outline_fail(&text->at, "to take %s from a file, write {file: %.100s}", what,
                                text->text);
        CM_TRY(plan_need_lines(text));
    }
    return CAIRN_OK;
}

/* They are read as one, so that each can use those before it. */
static cairn_status parse_types(checker *c, cairn_schema **schema)
{
    const outline *texts = &c->plan->types;
    size_t size = 1;

    for (size_t i = 0; i < texts->count; i++)
        size += strlen(texts->items[i].text) + 1;

    char *whole = cm_arena_take(&c->arena, size), *end = whole;

    if (!whole)
        return cm_fail_memory();
    for (size_t i = 0; i < texts->count; i++)
        end = stpcpy(stpcpy(end, texts->items[i].text), "\n");
    *end = '\0';
    return point_into(texts->items, texts->count, cairn_schema_parse(whole, NULL, schema));
}

static cairn_status add_types(const cairn_plan *plan, cairn_schema *schema)
{
    for (size_t i = 0; i < plan->added_types.count; i++) {
        const cairn_type *added = plan->added_types.at[i], *written;

        if (cairn_schema_find(schema, added->name, &written) == CAIRN_OK &&
            written->id != added->id)
            return outline_fail(&(outline_place){.file = plan->name},
                                "the type \"%s\" was added, but the plan has another of that name",
                                added->name);
        CM_TRY(ffs_schema_gather(schema, &added, 1));
    }
    return CAIRN_OK;
}

static cairn_status make_scope(checker *c, const cairn_host *host)
{
    const cairn_plan *plan = c->plan;
    cairn_schema *schema;

    CM_TRY(need_c_texts(&plan->types, "types"));
    CM_TRY(need_c_texts(&plan->functions, "functions"));
    CM_TRY(parse_types(c, &schema));

    cairn_status status = add_types(plan, schema);

    if (status != CAIRN_OK) {
        cairn_schema_free(schema);
        return status;
    }
    CM_TRY(point_into(plan->types.items, plan->types.count,
                      scope_create(schema, host, &c->graph->scope)));
    for (size_t i = 0; i < plan->functions.count; i++) {
        const outline *text = &plan->functions.items[i];

        CM_TRY(point_into(text, 1, scope_declare(c->graph->scope, text->text)));
    }
    return CAIRN_OK;
}

cairn_status check_declarations(checker *c, const cairn_host *host)
{
    cairn_status status = make_scope(c, host);

    if (status != CAIRN_OK) {
        scope_release(c->graph->scope);
        c->graph->scope = NULL;
    }
    return checker_note(c, status);
}
