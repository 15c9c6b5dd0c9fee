/* What a manager offers to its snippets. The functions find their stone through the thread. */
#include "stones/evpath/graph/graph.h"

#include <sys/time.h>
#include <unistd.h>

static void time_of_day(struct timeval *now)
{
    gettimeofday(now, NULL);
}

static void nap(int seconds)
{
    sleep(seconds > 0 ? (unsigned)seconds : 0);
}

static int stone_on_port(int port)
{
    ev_stone *stone = ev_innermost->stone;

    ev_lock(stone->cm);

    EVstone found = (size_t)port < stone->outputs.count ? stone->outputs.at[port] : -1;

    ev_unlock(stone->cm);
    return found;
}

static void flush_attrs(void)
{
    ev_innermost->reports = true;
}

static void trigger_reconfiguration(void)
{
    ev_innermost->reports = ev_innermost->reconfigures = true;
}

/* An attribute of the stone whose EVP_STONE_NAME is `name`; its kind is 0 if there is none. Its
 * texts are valid until this thread asks again. */
static cairn_attribute attribute_of(const char *name, int index)
{
    static _Thread_local char label[CAIRN_MAX_ATTRIBUTE_NAME + 1];
    atom_t atom = attr_atom_from_string("EVP_STONE_NAME");
    CManager cm = ev_innermost->cm;
    ev_stone *asker = ev_innermost->stone;
    cairn_attribute found = {0};
    char *text;

    ev_lock(cm);
    for (EVstone i = 0; i < cm->graph->count; i++) {
        attr_list attrs = ev_stone_at(cm, i)->attrs;

        if (!get_string_attr(attrs, atom, &text) || !text || strcmp(text, name) != 0)
            continue;
        if (cairn_attributes_at(ev_translate(attrs), (size_t)index, &found)) {
            snprintf(label, sizeof label, "%s", found.name);
            free(asker->answer);
            found.text = asker->answer = ev_copy_text(found.text);
            found.name = label;
        }
        break;
    }
    ev_unlock(cm);
    return found;
}

static int attr_kind(const char *stone, int index)
{
    cairn_kind kind = attribute_of(stone, index).kind;

    return !kind ? 0 : kind == CAIRN_INT64 ? 'i' : kind == CAIRN_FLOAT64 ? 'd' : 's';
}

static long attr_integer(const char *stone, int index)
{
    return attribute_of(stone, index).integer;
}

static double attr_real(const char *stone, int index)
{
    return attribute_of(stone, index).real;
}

static const char *attr_text(const char *stone, int index, int wants_name)
{
    cairn_attribute found = attribute_of(stone, index);

    return wants_name ? found.name : found.text;
}

static bool add_structure(cairn_host *host, FMStructDescList list)
{
    cairn_type *type = ev_type_of(list);
    bool added = type && ev_check(cairn_host_add_type(host, type), "offer a structure to snippets");

    cairn_type_release(type);
    return added;
}

static bool furnish(cairn_host *host)
{
    static const struct {
        const char *prototype;
        cairn_function *function;
    } functions[] = {
        {"void gettimeofday(timeval *now)", (cairn_function *)time_of_day},
        {"void sleep(int seconds)", (cairn_function *)nap},
        {"int EVtarget_stone_on_port(int port)", (cairn_function *)stone_on_port},
        {"void EVdfg_flush_attrs(void)", flush_attrs},
        {"void EVdfg_trigger_reconfiguration(void)", trigger_reconfiguration},
        {"int cairn_attr_kind(const char *, int)", (cairn_function *)attr_kind},
        {"long cairn_attr_integer(const char *, int)", (cairn_function *)attr_integer},
        {"double cairn_attr_real(const char *, int)", (cairn_function *)attr_real},
        {"const char *cairn_attr_text(const char *, int, int)", (cairn_function *)attr_text},
    };
    FMField fields[] = {{"tv_sec", "integer", sizeof(time_t), offsetof(struct timeval, tv_sec)},
                        {"tv_usec", "integer", sizeof(long), offsetof(struct timeval, tv_usec)},
                        {0}};
    bool good = add_structure(
        host, (FMStructDescRec[]){{"timeval", fields, sizeof(struct timeval), NULL}, {0}});

    for (size_t i = 0; good && i < EV_COUNT(functions); i++)
        good =
            ev_check(cairn_host_add_function(host, functions[i].prototype, functions[i].function),
                     "offer a function to snippets");
    return good && ev_check(ev_offer_metrics(host), "offer a function to snippets");
}

cairn_host *ev_host(CManager cm)
{
    cairn_host **host = &cm->graph->host;

    if (!*host && ev_check(cairn_host_create(host), "compile snippets") && !furnish(*host)) {
        cairn_host_free(*host);
        *host = NULL;
    }
    return *host;
}

void EVadd_standard_structs(CManager cm, FMStructDescList *lists)
{
    pthread_mutex_lock(&cm->graph->compiling);
    for (; lists && *lists && ev_host(cm); lists++)
        add_structure(ev_host(cm), *lists);
    pthread_mutex_unlock(&cm->graph->compiling);
}

static void add_routine(cairn_host *host, char *prototype, const char *name, size_t length,
                        const cod_extern_entry *functions)
{
    while (functions->extern_name && !ev_token_is(name, length, functions->extern_name))
        functions++;
    if (!functions->extern_name) {
        ev_say("EVadd_standard_routines has no address for \"%.*s\"", (int)length, name);
    } else if (prototype) {
        cairn_status status =
            cairn_host_add_function(host, prototype, (cairn_function *)functions->extern_value);

        if (status != CAIRN_OK && status != CAIRN_IN_USE)
            ev_say("snippets cannot call %s: %s", functions->extern_name, cairn_last_error());
    }
    free(prototype);
}

/* Copies one prototype, with its strings as Cairn spells them, and returns where it ends. */
static const char *read_routine(cairn_host *host, const char *at, const cod_extern_entry *functions)
{
    const char *name = NULL, *previous = "";
    size_t length, name_length = 0, previous_length = 0;
    ev_bytes out = {0};

    for (; at = ev_next_token(at, &length), length && *at != ';'; at += length) {
        bool is_string = ev_token_is(at, length, "string");
        bool starts = *previous == '(' || *previous == ',';

        if (*at == '(' && !name) {
            name = previous;
            name_length = previous_length;
        }
        if (starts && (is_string || (ev_token_is(at, length, "char") &&
                                     *ev_next_token(at + length, &(size_t){0}) == '*')))
            ev_append_text(&out, "const ");
        ev_append(&out, is_string ? "char *" : at, is_string ? strlen("char *") : length);
        ev_append_text(&out, " ");
        previous = at;
        previous_length = length;
    }
    if (name)
        add_routine(host, ev_finish_text(&out), name, name_length, functions);
    else
        free(out.at);
    if (!name && previous_length)
        ev_say("EVadd_standard_routines takes only functions, and \"%.*s\" is none",
               (int)previous_length, previous);
    return at + length;
}

void EVadd_standard_routines(CManager cm, char *prototypes, cod_extern_entry *functions)
{
    pthread_mutex_lock(&cm->graph->compiling);
    for (const char *at = prototypes; at && *at && functions && ev_host(cm);)
        at = read_routine(ev_host(cm), at, functions);
    pthread_mutex_unlock(&cm->graph->compiling);
}
