/* Attribute lists, field lists, encoding and decoding. */
#include "test/evpath/support.h"

#define ATOM attr_atom_from_string

static attr_list every_kind(void)
{
    attr_list list = create_attr_list(), inner = create_attr_list();

    add_int_attr(inner, ATOM("deep"), 1);
    add_int_attr(list, ATOM("int"), -7);
    add_long_attr(list, ATOM("long"), 9);
    add_long_attr(list, ATL_CHAR_CONS('h', 'u', 'g', 'e'), 1L << 40);
    add_float_attr(list, ATOM("float"), 0.5);
    add_double_attr(list, ATOM("double"), 0.1);
    add_string_attr(list, ATOM("string"), strdup("a: b"));
    add_opaque_attr(list, ATOM("opaque"), 3, memcpy(malloc(3), (char[]){0, -1, 1}, 3));
    add_attr(list, ATOM("list"), Attr_List, (attr_value)inner);
    return list;
}

static void assert_same_lists(attr_list a, attr_list b)
{
    assert_int_equal(attr_count(a), attr_count(b));
    assert_true(attr_list_subset(a, b));
}

WITH_MANAGER(lists_are_read_changed_and_joined)
{
    attr_list list = every_kind(), other = create_attr_list();
    int guarded[2] = {0, 42}, whole;
    attr_value_type type;
    double real;
    char *text;

    assert_true(query_attr(list, ATOM("int"), &type, (attr_value *)guarded));
    assert_true(type == Attr_Int4 && guarded[0] == -7 && guarded[1] == 42);
    assert_true(get_double_attr(list, ATOM("long"), &real) && real == 9);
    assert_false(get_int_attr(list, ATOM("string"), &whole));
    assert_false(get_int_attr(NULL, ATOM("int"), &whole));
    assert_true(get_string_attr(list, ATOM("string"), &text));
    assert_true(set_string_attr(list, ATOM("string"), text));
    assert_string_equal(text, "a: b");
    assert_false(replace_int_attr(other, ATOM("int"), 1));
    assert_true(set_int_attr(other, ATOM("int"), 1) && set_int_attr(other, ATOM("more"), 2));

    attr_list joined = attr_join_lists(list, other);

    assert_true(get_int_attr(joined, ATOM("int"), &whole) && whole == -7);
    assert_true(attr_list_subset(list, joined) && !attr_list_subset(other, joined));
    attr_merge_lists(list, other);
    assert_true(attr_list_subset(other, list));
    assert_string_equal(text = attr_string_from_atom(ATOM("more")), "more");
    free(text);
    free_attr_list(list);
    free_attr_list(other);
    free_attr_list(joined);
}

WITH_MANAGER(lists_survive_text_and_damaged_text_is_refused)
{
    attr_list list = every_kind();
    char *text = attr_list_to_string(list);
    attr_list back = attr_list_from_string(text);

    assert_null(strpbrk(text, ": \n"));
    assert_same_lists(list, back);
    for (size_t i = 0; text[i]; i++) {
        char kept = text[i];

        text[i] = kept == '/' ? 'A' : '/';
        free_attr_list(attr_list_from_string(text));
        text[i] = kept;
    }
    text[strlen(text) - 8] = 0;
    assert_null(attr_list_from_string(text));
    assert_true(said("is no attribute list") > 0);
    free(text);
    free_attr_list(list);
    free_attr_list(back);
}

static int keep_list(CManager cm, void *event, void *out, attr_list attrs)
{
    (void)cm, (void)event;
    *(attr_list *)out = add_ref_attr_list(attrs);
    return 0;
}

WITH_MANAGER(attributes_keep_their_types_in_a_queue)
{
    attr_list list = every_kind(), got = NULL;
    EVstone stone = EVcreate_terminal_action(cm, sample_format, keep_list, &got);
    EVsource source = EVcreate_submit_handle(cm, stone, sample_format);

    submit_sample(source, 0, 0, list);
    assert_ptr_equal(got, list);
    free_attr_list(got);
    EVfreeze_stone(cm, stone);
    submit_sample(source, 0, 0, list);
    EVunfreeze_stone(cm, stone);
    assert_int_equal(EVdrain_stone(cm, stone), 1);
    assert_ptr_not_equal(got, list);
    assert_same_lists(list, got);
    free_attr_list(got);
    free_attr_list(list);
    EVfree_source(source);
}

WITH_MANAGER(records_are_decoded_in_every_way)
{
    FMContext formats = create_FMcontext();
    FFSContext reader = create_FFSContext();
    FFSBuffer buffer = create_FFSBuffer();
    FMFormat format = register_data_format(formats, sample_format);
    size_t size;
    char *encoded = FFSencode(buffer, format, &(sample){3, 2, "x", (double[]){4, 5}}, &size);
    FFSTypeHandle handle = FFSTypeHandle_from_encode(reader, encoded);
    sample *got;
    brief narrow;

    assert_string_equal(FFSTypeHandle_name(handle), "sample");
    assert_false(FFSdecode(reader, encoded, (char *)&narrow));
    assert_said("it has no conversion", 1);
    establish_conversion(reader, handle, brief_format);
    assert_false(FFSdecode_in_place_possible(handle));
    assert_true(FFSdecode_to_buffer(reader, encoded, &narrow) && narrow.number == 3);
    establish_conversion(reader, handle, format_list_of_FMFormat(FMFormat_of_original(handle)));
    for (size_t shift = 0; shift <= 8; shift += 8) {
        char *memory = malloc(shift + FFS_est_decode_length(reader, encoded, size));

        assert_true(FFSdecode_to_buffer(reader, encoded, got = (sample *)(memory + shift)));
        assert_true(got->values[1] == 5 && strcmp(got->label, "x") == 0);
        free(memory);
    }
    assert_int_equal(FFS_est_decode_length(reader, encoded, size - 1), 0);
    assert_said("cut short", 1);
    assert_true(FFSdecode_in_place(reader, encoded, (void **)&got));
    assert_true(got->values[0] == 4 && (char *)got > encoded && (char *)got < encoded + size);
    assert_null(FFSencode(buffer, format, &(sample){.count = -1}, &size));
    assert_said("cannot encode a record", 1);
    free_FFSBuffer(buffer);
    free_FFSContext(reader);
    free_FMcontext(formats);
}

WITH_MANAGER(local_contexts_pass_formats_by_hand)
{
    FMContext here = create_local_FMcontext(), there = create_local_FMcontext();
    FFSContext reader = create_FFSContext_FM(there);
    FMFormat format = register_data_format(here, sample_format);
    char memory[200];
    FFSBuffer buffer = create_fixed_FFSBuffer(memory, sizeof memory);
    int id_size, size;
    char *id = get_server_ID_FMformat(format, &id_size);
    char *description = get_server_rep_FMformat(format, &size);
    brief got;

    assert_null(
        FFSencode(buffer, format, &(sample){1, 30, .values = (double[30]){0}}, &(size_t){0}));
    assert_ptr_equal(FFSencode(buffer, format, &(sample){.number = 8}, &(size_t){0}), memory);
    assert_null(FFSTypeHandle_from_encode(reader, memory));
    assert_non_null(load_external_format_FMcontext(
        there, id, id_size, memcpy(malloc((size_t)size), description, (size_t)size)));

    FFSTypeHandle target = FFSset_fixed_target(reader, brief_format);

    assert_ptr_equal(target, FFS_target_from_encode(reader, memory));
    assert_true(FFSdecode(reader, memory, (char *)&got) && got.number == 8);
    free_FFSBuffer(buffer);
    free_FFSContext(reader);
    free_FMcontext(here);
    free_FMcontext(there);
}

typedef struct vertex {
    char tag;
    short grid[2][3];
    int degree;
    struct vertex *next, **others;
    char *name;
} vertex;

WITH_MANAGER(graphs_are_laid_out_printed_and_freed)
{
    FMField fields[] = {{"tag", "char", 1, 0},
                        {"grid", "integer[2][3]", 2, 0},
                        {"degree(0)", "integer", 4, 0},
                        {"next", "*vertex", 0, 0},
                        {"others", "(*vertex)[degree]", 0, 0},
                        {"name", "string", 8, 0},
                        {0}};
    FMStructDescRec list[] = {{"vertex", fields, 0, NULL}, {0}};
    vertex first = {'a', {{1}}, 1, calloc(1, sizeof first), malloc(sizeof(vertex *)), strdup("v")};
    char text[400] = "";
    FILE *file = fmemopen(text, sizeof text, "w");

    FMlocalize_structs(list);
    assert_int_equal(list[0].struct_size, sizeof(vertex));
    assert_int_equal(FMstruct_size_field_list(fields, sizeof(void *)), sizeof(vertex));
    assert_int_equal(fields[4].field_offset, offsetof(vertex, others));

    FMFormat format = register_data_format(CMget_FMcontext(cm), list);

    assert_string_equal(format_list_of_FMFormat(format)->field_list[4].field_type,
                        "(*vertex)[degree]");
    assert_int_equal(get_FMfieldInt_by_name(fields, "tag", &first), 'a');
    first.others[0] = first.next;
    assert_true(FMfdump_data(file, format, &first, -1));
    fclose(file);
    assert_holds(text, "{tag = 97, grid = [[1, 0, 0], [0, 0, 0]], degree = 1, next = {");
    first.next->next = &first;
    FMfree_var_rec_elements(format, &first);
}

WITH_MANAGER(mistakes_in_field_lists_are_named)
{
    static const struct {
        FMField field;
        const char *words;
    } cases[] = {
        {{"a", "integr", 4, 0}, "is a \"integr\" of 4 bytes"},
        {{"b", "integer", 3, 0}, "is a \"integer\" of 3 bytes"},
        {{"c", "integer[2", 4, 0}, "\"integer[2\", which cannot be read"},
        {{"d", NULL, 4, 0}, "\"d\" of \"bad\" has the type \"\""},
        {{"e", "integer", 4, -4}, "wrong name or offset"},
        {{"f", "integer[missing]", 4, 0}, "missing"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        FMField fields[] = {cases[i].field, {0}};

        assert_null(FMregister_simple_format(CMget_FMcontext(cm), "bad", fields, 8));
        assert_said(cases[i].words, 1);
    }
    assert_null(EVcreate_submit_handle(cm, 0, NULL));
    EVsubmit(NULL, &(int){0}, NULL);
    assert_said("a source that could not be made", 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(lists_are_read_changed_and_joined),
        SCENE(lists_survive_text_and_damaged_text_is_refused),
        SCENE(attributes_keep_their_types_in_a_queue),
        SCENE(records_are_decoded_in_every_way),
        SCENE(local_contexts_pass_formats_by_hand),
        SCENE(graphs_are_laid_out_printed_and_freed),
        SCENE(mistakes_in_field_lists_are_named),
    };

    return RUN_SCENES(tests, argc, argv);
}
