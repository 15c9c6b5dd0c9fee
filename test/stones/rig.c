#include "test/stones/rig.h"

#include <cairn/snippets.h>

static void keep(cairn_event *event, void *list)
{
    cairn_event *kept;

    assert_ok(cairn_event_keep(event, &kept));
    assert_ok(CM_PUSH((event_list *)list, kept));
}

static void keep_given(cairn_event *event, void *arg)
{
    rig *self = arg;

    keep(event, &self->given);
    self->given_count++;
}

static void forget(event_list *list)
{
    while (list->count)
        cairn_event_release(list->at[--list->count]);
}

void rig_open(rig *self, const char *types, const char *settings)
{
    *self = (rig){.node = open_node(settings)};
    assert_ok(cairn_schema_parse(types, NULL, &self->schema));
    assert_ok(cairn_host_create(&self->host));
    for (size_t i = 0; cairn_schema_at(self->schema, i); i++)
        assert_ok(cairn_host_add_type(self->host, cairn_schema_at(self->schema, i)));
    assert_ok(cairn_node_set_host(self->node, self->host));
    assert_ok(cairn_terminal_create(self->node, "out", NULL, keep_given, self, &self->out));
    assert_ok(cairn_terminal_create(self->node, "bad", NULL, keep, &self->rejected, &self->errors));
}

static cairn_stone *define(rig *self, const char *name, const char *definition)
{
    cairn_stone *stone;

    assert_ok(cairn_stone_define(self->node, name, definition, NULL, &stone));
    assert_ok(cairn_link(stone, self->out));
    assert_ok(cairn_link_errors(stone, self->errors));
    return stone;
}

void rig_define(rig *self, size_t feeds, const char *format, ...)
{
    char definition[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(definition, sizeof definition, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < MAX_FEEDS; i++) {
        assert_ok(cairn_stone_destroy(self->feeds[i]));
        self->feeds[i] = NULL;
    }
    assert_ok(cairn_stone_destroy(self->stone));
    forget(&self->given);
    forget(&self->rejected);
    self->given_count = 0;
    self->respelt = false;
    for (size_t i = 0; i < feeds; i++)
        self->feeds[i] = new_split(self->node, (char[]){(char)('a' + i), '\0'});
    self->stone = define(self, NULL, definition);
    for (size_t i = 0; i < feeds; i++)
        assert_ok(cairn_link(self->feeds[i], self->stone));
}

void rig_close(rig *self)
{
    assert_ok(cairn_node_close(self->node));
    if (self->far)
        assert_ok(cairn_node_close(self->far));
    forget(&self->given);
    forget(&self->rejected);
    free(self->given.at);
    free(self->rejected.at);
    cairn_host_free(self->host);
    cairn_schema_free(self->schema);
}

void rig_expect_mistakes(const char *types, const mistake *rows, size_t count)
{
    size_t wrong = 0;
    rig r;

    rig_open(&r, types, NULL);
    for (const mistake *row = rows; row < rows + count; row++) {
        cairn_stone *stone;
        cairn_status status = cairn_stone_define(r.node, NULL, row->definition, NULL, &stone);

        if (status != CAIRN_INVALID || !strstr(cairn_last_error(), row->words)) {
            print_error("%s\n  gives: %s\n", row->definition, status ? cairn_last_error() : "");
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
    rig_close(&r);
}

static const cairn_type *type_named(const rig *self, const char *name)
{
    const cairn_type *type;

    assert_ok(cairn_schema_find(self->schema, name, &type));
    return type;
}

cairn_status rig_try(rig *self, size_t feed, const char *type, const void *record, double timeout)
{
    return cairn_submit(self->feeds[feed] ? self->feeds[feed] : self->stone, type_named(self, type),
                        record, timeout);
}

void rig_send(rig *self, size_t feed, const char *type, const void *record)
{
    assert_ok(rig_try(self, feed, type, record, CAIRN_WAIT));
}

void rig_end(rig *self, size_t feed)
{
    cm_loop_lock(node_loop(self->node));
    stone_send_end(self->feeds[feed], self->feeds[feed]->identity);
    cm_loop_unlock(node_loop(self->node));
    assert_ok(cairn_stone_drain(self->feeds[feed], CAIRN_WAIT));
}

/* Events that wait in one feed, or are on their way from it, could be overtaken by another's. */
static void drain_feeds(rig *self)
{
    for (size_t i = 0; i < MAX_FEEDS && self->feeds[i]; i++)
        assert_ok(cairn_stone_drain(self->feeds[i], CAIRN_WAIT));
}

void rig_move(rig *self)
{
    if (!self->far) {
        self->far = open_node(NULL);
        assert_ok(cairn_node_set_host(self->far, self->host));
    }
    assert_ok(cairn_stone_move(self->stone, self->away ? NULL : contact_of(self->far), CAIRN_WAIT));
    self->away = !self->away;
    drain_feeds(self);
}

void rig_settle(rig *self)
{
    if (self->away)
        rig_move(self);
    assert_ok(cairn_node_drain(self->node, CAIRN_WAIT));
}

void rig_flush(rig *self)
{
    rig_settle(self);
    assert_ok(cairn_stone_flush(self->stone, CAIRN_WAIT));
    rig_settle(self);
}

void rig_redefine(rig *self, const char *definition)
{
    if (self->away)
        rig_move(self);
    assert_ok(cairn_stone_redefine(self->stone, definition, NULL));
}

void rig_disturb(rig *self, unsigned *seed, const char *one, const char *other)
{
    int chance = pick(seed, 100);

    drain_feeds(self);
    assert_ok(cairn_stone_drain(self->stone, CAIRN_WAIT));
    if (chance < (self->away ? 25 : 2)) {
        rig_move(self);
    } else if (chance >= 98) {
        self->respelt = !self->respelt;
        rig_redefine(self, self->respelt ? other : one);
    }
}

static cairn_status load(cairn_stone *stone, const parcel *saved, size_t at, char flip)
{
    parcel damaged = {0};

    assert_ok(CM_RESERVE(&damaged.bytes, saved->bytes.count));
    memcpy(damaged.bytes.at, saved->bytes.at, saved->bytes.count);
    damaged.bytes.count = flip ? saved->bytes.count : at;
    damaged.bytes.at[at] = (char)(damaged.bytes.at[at] ^ flip);
    cm_loop_lock(node_loop(stone->node));
    stone->kind->load(stone, &damaged);
    cm_loop_unlock(node_loop(stone->node));

    cairn_status status = parcel_status(&damaged);

    parcel_clear(&damaged);
    return status;
}

void rig_load_damaged(rig *self, const char *definition, const char *type, const void *record)
{
    parcel saved = {0};
    unsigned seed = 3;
    size_t refused = 0;

    rig_settle(self);
    cm_loop_lock(node_loop(self->node));
    self->stone->kind->save(self->stone, &saved);
    cm_loop_unlock(node_loop(self->node));
    assert_ok(parcel_status(&saved));
    for (int round = 0; round < 400; round++) {
        cairn_stone *stone = define(self, NULL, definition);
        size_t at = (size_t)pick(&seed, (int)saved.bytes.count);
        char flip = (char)(round % 8 ? 1 << pick(&seed, 8) : 0);

        assert_ok(cairn_stone_freeze(stone, CAIRN_WAIT));
        if (load(stone, &saved, at, flip) == CAIRN_OK) {
            assert_true(flip);
            assert_ok(cairn_stone_thaw(stone));
            assert_ok(cairn_submit(stone, type_named(self, type), record, CAIRN_WAIT));
            assert_ok(cairn_stone_flush(stone, CAIRN_WAIT));
        } else {
            refused++;
        }
        assert_ok(cairn_stone_destroy(stone));
    }
    assert_true(refused > 80);
    parcel_clear(&saved);
}

const void *rig_given(const rig *self, size_t index)
{
    assert_true(index < self->given.count);
    return cairn_event_record(self->given.at[index]);
}

void rig_expect_reason(const rig *self, size_t index, const char *words)
{
    cairn_attribute why;

    assert_true(index < self->rejected.count);
    assert_true(cairn_attributes_find(cairn_event_attributes(self->rejected.at[index]),
                                      "cairn.error", &why));
    if (!strstr(why.text, words))
        fail_msg("\"%s\" lacks \"%s\"", why.text, words);
}
