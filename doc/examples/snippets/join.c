#include "example.h"

#include <cairn/schema.h>
#include <cairn/stones.h>

static void show(cairn_event *event, void *arg)
{
    (void)arg;
    printf("%g J\n", *(const double *)cairn_event_record(event));
}

int main(void)
{
    cairn_type *mass, *speed, *energy;
    cairn_host *host;
    cairn_snippet *snippet;

    must(cairn_type_parse("struct mass { double kg; };", &mass));
    must(cairn_type_parse("struct speed { double metres; };", &speed));
    must(cairn_type_parse("struct energy { double joules; };", &energy));
    must(cairn_host_create(&host));
    must(cairn_host_add_type(host, energy));

    const cairn_type *queues[] = {mass, speed};
    cairn_snippet_spec spec = {read_text("join.cod"), .queues = queues, .queue_count = 2,
                               .host = host};
    cairn_node *node;
    cairn_stone *join, *end;

    must(cairn_snippet_compile(&spec, &snippet));
    must(cairn_node_open(NULL, &node));
    must(cairn_multiqueue_create_snippet(node, "join", snippet, NULL, &join));
    must(cairn_terminal_create(node, NULL, energy, show, NULL, &end));
    must(cairn_link(join, end));
    must(cairn_submit(join, mass, &(double){2}, CAIRN_WAIT));
    must(cairn_submit(join, speed, &(double){3}, CAIRN_WAIT));
    must(cairn_node_close(node));

    cairn_snippet_free(snippet);
    cairn_host_free(host);
    cairn_type_release(mass);
    cairn_type_release(speed);
    cairn_type_release(energy);
}
