#include "test/overlay/ends.h"

#include <stdio.h>

static cairn_node *node;
static scope *within;
static cairn_schema *schema;

void rig_open(const char *types, const char *settings)
{
    setenv("CAIRN_TIMEOUT", "30", 1);
    assert_ok(cairn_node_open(settings, &node));
    assert_ok(cairn_schema_parse(types, NULL, &schema));
    assert_ok(scope_create(schema, NULL, &within));
}

cairn_status rig_close(void)
{
    scope_release(within);
    return cairn_node_close(node);
}

cairn_node *rig_node(void)
{
    return node;
}

const cairn_type *rig_type(const char *name)
{
    const cairn_type *type;

    assert_ok(cairn_schema_find(schema, name, &type));
    return type;
}

cairn_status try_define(const char *definition, rig_mode mode, cairn_stone **stone)
{
    static int count;
    cm_arena arena = {0};
    stone_draft draft;
    char name[16];
    outline root;
    recipe *made;

    snprintf(name, sizeof name, "s%d", ++count);
    assert_ok(outline_parse(definition, strlen(definition), "test", &arena, &root));
    assert_ok(recipe_create(name, &root, within, NULL, 0, &made));
    cm_arena_free(&arena);
    if (mode == RIG_CHECKING) {
        cairn_status status = recipe_check(made);

        recipe_free(made);
        return status;
    }
    made->resuming = mode == RIG_RESUMING;
    CM_TRY(draft_make(made, &draft));
    cm_loop_lock(node_loop(node));
    return cm_loop_return(node_loop(node), stone_define(node, &draft, stone));
}

cairn_stone *define(const char *definition)
{
    cairn_stone *stone = NULL;

    assert_ok(try_define(definition, RIG_RUNNING, &stone));
    return stone;
}

void feed(cairn_stone *from, cairn_stone *to, cairn_stone *errors)
{
    stone_input input = {from->name, .identity = from->identity};

    cm_loop_lock(node_loop(node));
    assert_ok(stone_set_inputs(to, &input, 1));
    if (errors)
        assert_ok(stone_set_inputs(errors, &input, 1));
    stone_link_errors(from, errors);
    assert_ok(stone_link(from, to));
    cm_loop_unlock(node_loop(node));
}

void copy(const char *source, const char *sink)
{
    cairn_stone *to = define(sink);

    feed(define(source), to, NULL);
    await_end(to);
}

void stop(cairn_stone *source)
{
    cm_loop_lock(node_loop(node));
    source->kind->stop(source);
    cm_loop_unlock(node_loop(node));
}

void end_sink(cairn_stone *sink)
{
    cm_loop_lock(node_loop(node));
    stone_send_end(sink, sink->identity);
    cm_loop_unlock(node_loop(node));
    await_end(sink);
}

static bool has_ended(void *arg)
{
    cairn_stone *stone = arg;

    return stone->ended && stone_settle(stone);
}

void await_end(cairn_stone *stone)
{
    cm_loop_lock(node_loop(node));
    assert_true(cm_loop_pause(node_loop(node), has_ended, stone, 30 * CM_SECOND));
    cm_loop_unlock(node_loop(node));
}

cairn_stone_info info_of(cairn_stone *stone)
{
    cairn_stone_info info;

    cairn_stone_inspect(stone, &info);
    return info;
}

void put_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *text_in(const char *path)
{
    static char *text;
    static size_t room;
    FILE *file = fopen(path, "r");
    bool any = file && getdelim(&text, &room, '\0', file) > 0;

    if (file)
        fclose(file);
    return any ? text : "";
}

size_t lines_in(const char *path)
{
    size_t count = 0;

    for (const char *at = text_in(path); *at; at++)
        count += *at == '\n';
    return count;
}
