/* Any line either is refused, or gives a valid record whose own line gives it again. */
#include "stones/ends/json.h"
#include "test/fuzz/fuzz.h"

#include "ffs/codec.h"

#include <cairn/schema.h>

#include <string.h>

static const char declarations[] =
    "enum phase { SOLID, LIQUID }; struct word { int8_t k; char chars[k]; };"
    "struct s { uint64_t u = 1; float f = 2; long double w = 3; double complex z = 4;"
    "  bool on = true; enum phase p = LIQUID; char *text = \"t\"; char name[3] = \"a\";"
    "  int8_t n = 0, k = 0; short grid[n][k] = 5, (*rows[n])[k] = 6;"
    "  single struct s *next; single struct word *word; };";

static void seed(const char *text)
{
    fuzz_seed(text, strlen(text));
}

void fuzz_make_seeds(void)
{
    seed("{\"u\": 18446744073709551615, \"f\": NaN, \"w\": 1e999, \"z\": [1.5, \"-Infinity\"]}");
    seed("{\"on\": false, \"p\": \"SOLID\", \"text\": null, \"name\": \"abc\", \"next\": {}}");
    seed("{\"grid\": [[1, 2]], \"rows\": {\"elements\": 2, \"values\": [[3, 4]]}, \"n\": 1}");
    seed("{\"word\": {\"chars\": \"a\\u0000\\\\xff\"}, \"$escaped\": true, \"$attributes\": "
         "{\"a\": 1, "
         "\"b\": \"x\", \"c\": {\"$number\": \"NaN\"}}}");
}

static cairn_status rewrite(const line_reader *reader, const char *line, size_t size,
                            line_bytes *out)
{
    const cairn_attributes *attributes;
    const void *record;
    ffs_extent extent;

    CM_TRY(line_to_record(reader, line, size, &record, &attributes));
    FUZZ_CHECK(ffs_measure(reader->type, record, SIZE_MAX, &extent) == CAIRN_OK);
    return line_from_record(reader->type, record, attributes, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static cairn_type *type;
    line_bytes first = {0}, second = {0};
    cm_arena arena = {0};

    FUZZ_CHECK(type || cairn_type_parse(declarations, &type) == CAIRN_OK);

    line_reader reader = {type, size % 2, &arena};
    cairn_status status = rewrite(&reader, (const char *)data, size, &first);

    FUZZ_CHECK(status == CAIRN_OK || status == CAIRN_WRONG_TYPE);
    if (status == CAIRN_OK) {
        FUZZ_CHECK(rewrite(&reader, first.at, first.count, &second) == CAIRN_OK);
        FUZZ_CHECK(first.count == second.count && !memcmp(first.at, second.at, first.count));
    }
    free(first.at);
    free(second.at);
    cm_arena_free(&arena);
    return 0;
}
