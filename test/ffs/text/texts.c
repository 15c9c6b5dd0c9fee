#include "test/ffs/text/texts.h"

static cairn_type *parsed;

const cairn_type *parse(const char *text)
{
    cairn_type_release(parsed);
    assert_ok(cairn_type_parse(text, &parsed));
    return parsed;
}

int forget_parsed(void **state)
{
    cairn_type_release(parsed);
    parsed = NULL;
    return free_kept(state);
}

void assert_round_trip(const cairn_type *type)
{
    cairn_type *again;
    char *text;

    assert_ok(cairn_type_text(type, &text));
    if (cairn_type_parse(text, &again) != CAIRN_OK)
        fail_msg("%s\nin:\n%s", cairn_last_error(), text);
    if (cairn_type_id(again) != cairn_type_id(type))
        fail_msg("this is another type:\n%s", text);
    cairn_type_release(again);
    free(text);
}
