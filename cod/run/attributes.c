/* Builtins on attribute lists. */
#include "ffs/attributes.h"
#include "cod/run/machine.h"

enum {
    BYTES_PER_ATTRIBUTE = 128 /* about, beside its texts */
};

/* Gives the number of bytes that the list takes, about. */
static size_t weigh(cod_machine *m, const cairn_attributes *list)
{
    size_t size = ffs_attributes_encoding(list).size;
    cod_spend_bytes(m, size);
    return size;
}

cairn_attributes *cod_copy_attributes(cod_machine *m, const cairn_attributes *like)
{
    cod_count_memory(m, BYTES_PER_ATTRIBUTE + weigh(m, like));
    if (m->lists_used == m->lists.count) {
        cod_insist(m, CM_RESERVE(&m->lists, 1));
        cod_insist(m, cairn_attributes_create(NULL, &m->lists.at[m->lists.count]));
        m->lists.count++;
    }

    cairn_attributes *list = m->lists.at[m->lists_used++];

    cod_insist(m, cairn_attributes_assign(list, like));
    return list;
}

const cairn_attributes *cod_keep_attributes(cod_machine *m, const cod_attribute_list *list)
{
    return !list ? NULL : list->own ? cod_copy_attributes(m, list->own) : list->shown;
}

cod_attribute_list *cod_show_attributes(cod_machine *m, const cairn_attributes *attributes)
{
    cod_attribute_list *list = cod_take(m, 1, sizeof *list);

    *list = (cod_attribute_list){attributes, .read_only = true};
    return list;
}

static cod_attribute_list *given_list(cod_machine *m)
{
    return (cod_attribute_list *)ARGUMENT(0).at;
}

static void run_create(cod_machine *m, const cod_site *site)
{
    const cod_attribute_list *like = site->node->a ? given_list(m) : NULL;
    cod_attribute_list *list = cod_show_attributes(m, cod_keep_attributes(m, like));

    list->read_only = false;
    m->context.result.at = (char *)list;
}

static void run_set(cod_machine *m, const cod_site *site)
{
    const cod_type *type = site->node->a->next->next->type;
    cod_attribute_list *list = given_list(m);
    const char *name = cod_terminated(m, ARGUMENT(1));

    if (!list || list->read_only)
        cod_fault(m, list ? "a queued event's attributes are read-only; change a copy_attr_list()"
                          : "the attr_list is NULL; make one with create_attr_list()");
    if (!list->own)
        list->shown = list->own = cod_copy_attributes(m, list->shown);

    size_t before = weigh(m, list->own);

    if (type->form != COD_NUMBER)
        cod_insist(m, cairn_attributes_set_text(list->own, name, cod_terminated(m, ARGUMENT(2))));
    else if (cod_is_real(type))
        cod_insist(m, cairn_attributes_set_real(list->own, name, ARGUMENT(2).real));
    else
        cod_insist(m, cairn_attributes_set_integer(list->own, name, ARGUMENT(2).integer));

    size_t after = weigh(m, list->own);

    cod_count_memory(m, after > before ? after - before : 0);
}

static bool find(cod_machine *m, cairn_attribute *attribute)
{
    const cairn_attributes *list = given_list(m) ? given_list(m)->shown : NULL;

    weigh(m, list);
    return cairn_attributes_find(list, cod_terminated(m, ARGUMENT(1)), attribute);
}

static void run_has(cod_machine *m, const cod_site *site)
{
    cairn_attribute attribute;

    (void)site;
    m->context.result.integer = find(m, &attribute);
}

static void run_get(cod_machine *m, const cod_site *site)
{
    const cod_type *type = site->node->type;
    cairn_attribute found;

    m->context.result = (cod_word){0};
    if (!find(m, &found))
        return;
    if ((found.kind == CAIRN_STRING) != (type->form == COD_STRING) ||
        (found.kind == CAIRN_FLOAT64 && cod_is_integer(type)))
        cod_fault(m, "the attribute '%.64s' is %s, which %s() does not read", found.name,
                  found.kind == CAIRN_STRING  ? "a string"
                  : found.kind == CAIRN_INT64 ? "an integer"
                                              : "a double",
                  site->node->builtin->name);
    if (found.kind == CAIRN_STRING)
        m->context.result.at = cod_keep_text(m, found.text);
    else if (cod_is_real(type))
        m->context.result.real = found.kind == CAIRN_INT64 ? (double)found.integer : found.real;
    else if ((int64_t)cod_wrap(type, (uint64_t)found.integer) == found.integer)
        m->context.result.integer = found.integer;
    else
        cod_fault(m, "the attribute '%.64s' is %ld, which needs attr_lvalue()", found.name,
                  found.integer);
}

static void run_own_list(cod_machine *m, const cod_site *site)
{
    m->context.result.at =
        (char *)(site->node->builtin == &cod_event_attrs ? &m->event_attrs : &m->stone_attrs);
}

const cod_builtin cod_event_attrs = {"event_attrs", "a", .run = run_own_list};
const cod_builtin cod_stone_attrs = {"stone_attrs", "a", .run = run_own_list};

const cod_builtin cod_attribute_builtins[] = {
    {"attr_set", "ias", .run = run_has},
    {"attr_ivalue", "ias", .run = run_get},
    {"attr_lvalue", "las", .run = run_get},
    {"attr_fvalue", "das", .run = run_get},
    {"attr_dvalue", "das", .run = run_get},
    {"attr_svalue", "sas", .run = run_get},
    {"set_int_attr", "vasl", .run = run_set},
    {"set_long_attr", "vasl", .run = run_set},
    {"set_float_attr", "vasd", .run = run_set},
    {"set_double_attr", "vasd", .run = run_set},
    {"set_string_attr", "vass", .run = run_set},
    {"create_attr_list", "a", .run = run_create},
    {"copy_attr_list", "aa", .run = run_create},
    {"free_attr_list", "va", .run = cod_run_nothing},
    {0},
};
