/* Trees of names agree with matching each name against each pattern. */
#include "stones/topics/names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    COUNT = 300
};

typedef struct named {
    name_item item;
    char text[16];
    int visits;
} named;

/* Each part but ** is one character. */
static bool matches(const char *pattern, const char *name)
{
    if (pattern[0] == '*' && pattern[1] == '*')
        return true;
    if (pattern[0] != '*' && pattern[0] != name[0])
        return false;
    return pattern[1] && name[1] ? matches(pattern + 2, name + 2) : pattern[1] == name[1];
}

static void invent(named *made, name_tree *tree, const char *letters, unsigned *seed)
{
    int parts = 1 + rand_r(seed) % 4;

    *made = (named){.visits = 0};
    for (int i = 0; i < parts; i++) {
        made->text[2 * i] = letters[rand_r(seed) % 3];
        made->text[2 * i + 1] = i + 1 < parts ? '.' : '\0';
    }
    if (made->text[2 * parts - 2] == '*' && rand_r(seed) % 2)
        made->text[2 * parts - 1] = '*';
    assert_int_equal(names_check(made->text, true), CAIRN_OK);
    assert_int_equal(names_add(tree, made->text, &made->item), CAIRN_OK);
}

static void count_visit(name_item *item, void *arg)
{
    (void)arg;
    CM_OWNER(item, named, item)->visits++;
}

static void each_search_visits_its_matches_once(void **state)
{
    static named names[COUNT], patterns[COUNT];
    name_tree name_root = {0}, pattern_root = {0};
    unsigned seed = 8;

    (void)state;
    for (int i = 0; i < COUNT; i++) {
        invent(&names[i], &name_root, "abc", &seed);
        invent(&patterns[i], &pattern_root, "ab*", &seed);
    }
    for (int i = 0; i < COUNT; i++) {
        names_matching_pattern(&name_root, patterns[i].text, count_visit, NULL);
        patterns_matching_name(&pattern_root, names[i].text, count_visit, NULL);
        for (int k = 0; k < COUNT; k++) {
            assert_int_equal(names[k].visits, k >= i && matches(patterns[i].text, names[k].text));
            assert_int_equal(patterns[k].visits,
                             k >= i && matches(patterns[k].text, names[i].text));
            names[k].visits = patterns[k].visits = 0;
        }
        names_remove(&names[i].item);
        names_remove(&patterns[i].item);
    }
    assert_true(!name_root.children.entries && !pattern_root.children.entries);
}

static void wrong_names_say_why(void **state)
{
    static const char *const wrong[][2] = {
        {"", "is empty"},     {"a..b", "is empty"},     {"a.", "is empty"},
        {"a b", "a space"},   {"a.b*", "a whole part"}, {"**.a", "only its last"},
        {"a\r", "a control"},
    };
    char long_name[257] = "";

    (void)state;
    for (size_t i = 0; i < CM_COUNT(wrong); i++) {
        assert_int_equal(names_check(wrong[i][0], true), CAIRN_INVALID);
        assert_non_null(strstr(cairn_last_error(), wrong[i][1]));
    }
    assert_int_equal(names_check("a.*", false), CAIRN_INVALID);
    assert_int_equal(names_check(memset(long_name, 'x', 255), false), CAIRN_OK);
    assert_int_equal(names_check(memset(long_name, 'x', 256), false), CAIRN_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_search_visits_its_matches_once),
        cmocka_unit_test(wrong_names_say_why),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
