#include "example.h"

#include <cairn/fields.h>
#include <cairn/snippets.h>

typedef struct reading {
    const char *sensor;
    int count;
    double *values;
} reading;

typedef struct summary {
    const char *sensor;
    long number;
    double mean;
    int count;
    double *values;
} summary;

int main(void)
{
    cairn_field in[] = {CAIRN_FIELD(reading, sensor), CAIRN_FIELD(reading, count),
                        CAIRN_DYNAMIC_FIELD(reading, values, count)};
    cairn_field out[] = {CAIRN_FIELD(summary, sensor), CAIRN_FIELD(summary, number),
                         CAIRN_FIELD(summary, mean), CAIRN_FIELD(summary, count),
                         CAIRN_DYNAMIC_FIELD(summary, values, count)};
    cairn_type *input, *output;
    cairn_snippet *snippet;

    must(CAIRN_TYPE_CREATE(reading, in, &input));
    must(CAIRN_TYPE_CREATE(summary, out, &output));

    cairn_snippet_spec spec = {read_text("hot.cod"), "hot.cod", .input = input, .output = output};

    must(cairn_snippet_compile(&spec, &snippet));
    must(cairn_snippet_set(snippet, "threshold", "25"));

    reading readings[] = {{"roof", 3, (double[]){21, 28, 35}}, {"cellar", 0, NULL}};

    for (int i = 0; i < 2; i++) {
        cairn_outcome outcome;

        if (cairn_snippet_call(snippet, &readings[i], NULL, &outcome) != CAIRN_OK) {
            puts(cairn_last_error());
        } else if (outcome.value) {
            const summary *hot = outcome.output;

            printf("%s: %d hot, mean %g\n", hot->sensor, hot->count, hot->mean);
        }
    }
    cairn_snippet_free(snippet);
    cairn_type_release(input);
    cairn_type_release(output);
}
