/* Defines a stone by the file that it is given, and sends it a few events. */
#include "../snippets/example.h"

#include <cairn/actions.h>
#include <cairn/schema.h>

#include <string.h>

/* A reading, an offset and a level are all laid out so. */
typedef struct record {
    const char *sensor;
    double time, value;
} record;

static void print(cairn_event *event, void *out)
{
    const record *level = cairn_event_record(event);

    fprintf(out, "%s from %g: %g\n", level->sensor, level->time, level->value);
}

static cairn_type *add_type(cairn_host *host, const char *text)
{
    cairn_type *type;

    must(cairn_type_parse(text, &type));
    must(cairn_host_add_type(host, type));
    return type;
}

int main(int argc, char **argv)
{
    const char *definition = read_text(argv[argc - 1]);
    cairn_stone *stone, *end;
    cairn_type *tick;
    cairn_node *node;
    cairn_host *host;

    must(cairn_host_create(&host));
    must(cairn_tick_type(&tick));

    cairn_type *reading = add_type(host, "struct reading { char *sensor; double time, value; };");
    cairn_type *offset = add_type(host, "struct offset { char *sensor; double time, by; };");
    cairn_type *level = add_type(host, "struct level { char *sensor; double start, value; };");

    must(cairn_node_open(NULL, &node));
    must(cairn_stone_define(node, "levels", definition, host, &stone));
    must(cairn_terminal_create(node, NULL, level, print, stdout, &end));
    must(cairn_link(stone, end));

    if (strstr(definition, "offset"))
        must(cairn_submit(stone, offset, &(record){"a", 0, 0.5}, CAIRN_WAIT));
    must(cairn_submit(stone, reading, &(record){"a", 6, 20}, CAIRN_WAIT));
    must(cairn_submit(stone, reading, &(record){"a", 11, 30}, CAIRN_WAIT));
    for (uint64_t i = 1; strstr(definition, "tick") && i <= 2; i++)
        must(cairn_submit(stone, tick, &(cairn_tick){.number = i}, CAIRN_WAIT));

    must(cairn_node_close(node));
    cairn_host_free(host);
    cairn_type_release(tick);
    cairn_type_release(reading);
    cairn_type_release(offset);
    cairn_type_release(level);
    return 0;
}
