#include "test/evpath/support.h"

static FMField sample_fields[] = {
    {"number", "integer", sizeof(int), FMOffset(sample *, number)},
    {"count", "integer", sizeof(int), FMOffset(sample *, count)},
    {"label", "string", sizeof(char *), FMOffset(sample *, label)},
    {"values", "double[count]", sizeof(double), FMOffset(sample *, values)},
    {0},
};
static FMField brief_fields[] = {{"number", "integer", sizeof(long), 0}, {0}};

FMStructDescRec sample_format[] = {{"sample", sample_fields, sizeof(sample), NULL}, {0}};
FMStructDescRec brief_format[] = {{"sample", brief_fields, sizeof(brief), NULL}, {0}};
FMStructDescRec total_format[] = {{"total", brief_fields, sizeof(brief), NULL}, {0}};

static void run_body(const cairn_group *group, const void *body)
{
    CManager cm = CManager_create();

    (void)group;
    assert_non_null(cm);
    ((void (*)(CManager))body)(cm);
    CManager_close(cm);
}

job *start_with_manager(void (*body)(CManager cm))
{
    return job_start(1, run_body, (const void *)body);
}

void submit_sample(EVsource source, int number, int count, attr_list attrs)
{
    sample made = {number, count, "label", calloc((size_t)count + 1, sizeof(double))};

    for (int i = 0; i < count; i++)
        made.values[i] = number + i;
    EVsubmit(source, &made, attrs);
    free(made.values);
}

void submit_samples(CManager cm, EVstone stone, int first, int end, int count)
{
    EVsource source = EVcreate_submit_handle(cm, stone, sample_format);

    for (int number = first; number < end; number++)
        submit_sample(source, number, count, NULL);
    EVfree_source(source);
}

int count_brief(CManager cm, void *event, void *arg, attr_list attrs)
{
    tally *seen = arg;
    long number = ((brief *)event)->number;

    (void)cm;
    seen->unordered |= seen->count > 0 && number != seen->last + 1;
    seen->last = number;
    if (seen->count < 64)
        seen->numbers[seen->count] = number;
    seen->thread = pthread_self();
    if (!get_int_attr(attrs, attr_atom_from_string("hops"), &seen->hops))
        seen->hops = -1;
    seen->count++;
    return 1;
}

int count_sample(CManager cm, void *event, void *seen, attr_list attrs)
{
    const sample *got = event;

    assert_string_equal(got->label, "label");
    if (got->count)
        assert_true(got->values[got->count - 1] == got->number + got->count - 1);
    return count_brief(cm, &(brief){got->number}, seen, attrs);
}

EVstone new_sink(CManager cm, tally *seen)
{
    EVstone stone = EVcreate_terminal_action(cm, sample_format, count_sample, seen);

    assert_int_equal(EVassoc_terminal_action(cm, stone, total_format, count_brief, seen), 1);
    return stone;
}

EVstone new_stone(CManager cm, char *spec, EVstone output)
{
    EVstone stone = EVcreate_immediate_action(cm, spec, (EVstone[]){output, -1});

    assert_true(stone >= 0);
    free(spec);
    return stone;
}

void publish_contact(CManager cm, const char *name)
{
    assert_true(CMlisten(cm));

    attr_list contact = CMget_contact_list(cm);
    char *text = attr_list_to_string(contact);
    FILE *file = fopen(name, "w");

    assert_true(CMcontact_self_check(cm, contact));
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    free(text);
    free_attr_list(contact);
    cue(name);
}

char *contact_text(const char *name)
{
    char *text = NULL;

    await_cue(name);

    FILE *file = fopen(name, "r");

    assert_true(file && getline(&text, &(size_t){0}, file) > 0 && fclose(file) == 0);
    return text;
}

static attr_list contact_of(const char *name)
{
    char *text = contact_text(name);
    attr_list contact = attr_list_from_string(text);

    free(text);
    return contact;
}

EVstone bridge_to(CManager cm, const char *name, EVstone target)
{
    attr_list contact = contact_of(name);
    EVstone stone = EVcreate_bridge_action(cm, contact, target);

    free_attr_list(contact);
    return stone;
}

CMConnection connect_to(CManager cm, const char *name)
{
    attr_list contact = contact_of(name);
    CMConnection conn = CMget_conn(cm, contact);

    free_attr_list(contact);
    return conn;
}
