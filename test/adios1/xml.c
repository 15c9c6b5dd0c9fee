/* ADIOS 1's XML: files as people write them give the same steps, and wrong ones say where. */
#include "test/adios1/support.h"

#define SCALARS "<var name='n' path='/' type='integer'/><var name='row' type='int'/>"
#define ARRAY                                                                                      \
    "<global-bounds dimensions='4,6' offsets='row,0'>"                                             \
    "<var name='T' type='double' dimensions='2,6'/></global-bounds>"
#define GROUP(members) "<adios-group name='heat'>" members "</adios-group>"
#define METHOD "<method group='heat' method='MPI'/>"
#define CONFIG(parts) "<adios-config host-language='C'>" parts "</adios-config>"
#define USUAL CONFIG(GROUP(SCALARS ARRAY) METHOD)

static int init(const void *text, size_t size)
{
    FILE *file = fopen("heat.xml", "w");

    assert_int_equal(fwrite(text, 1, size, file) + fclose(file), size);
    return adios_init("heat.xml", 0);
}

static void assert_gives_a_usual_step(const void *text, size_t size)
{
    assert_works(init(text, size));
    write_adios_step(NAME, "w", 0);
    assert_works(adios_finalize(0));

    ADIOS_FILE *stream = open_stream(ADIOS_READ_METHOD_BP, 0);

    assert_at(stream, 0);
    assert_works(adios_read_close(stream));
}

ALONE(sloppy_files_mean_the_same)
{
    static const char *const files[] = {
        USUAL,
        "\xef\xbb\xbf<?xml version=\"1.0\"?>\r\n" USUAL "\r\n\r\n",
        "\n\n  <?xml version='1.0'?><!-- a -- b -->" USUAL "<!--method group='heat'/-->",
        CONFIG(METHOD "<buffer size-MB='2' allocate-time='now'/>" GROUP(SCALARS ARRAY)),
        "<ADIOS-Config Host-Language=c><Adios-Group NAME=heat>"
        "<VAR name=n path='/' type=Integer /><var name='row' type='integer*4' colour='red'/>"
        "<global-bounds dimensions=' 4 , 6,' offsets='row, 0'>"
        "<var name='T' type='real*8' dimensions='2,6' transform='zlib:5'/></global-bounds>"
        "<mesh name='m'/></Adios-Group>"
        "<transport group='HEAT' method='mpi_aggregate'>num_ost=2;\n<!-- c -->verbose=1"
        "</transport></ADIOS-Config>",
        /* Fortran is the default, and time is no dimension of a step. */
        "<adios-config><adios-group name='heat' time-index='t'>" SCALARS
        "<global-bounds dimensions='6,4' offsets='0,row'>"
        "<var name='T' type='double' dimensions='6,2,t'/></global-bounds></adios-group>" METHOD
        "</adios-config>",
        CONFIG(GROUP(SCALARS "<attribute name='nx' type='integer' value=' 6 '/>"
                             "<global-bounds dimensions='4,nx' offsets='/row,0'>"
                             "<var name='T' type='double' dimensions='2,nx'/></global-bounds>")
                   METHOD),
    };
    static const uint16_t wide[] = u"\ufeff" USUAL;

    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++)
        assert_gives_a_usual_step(files[i], strlen(files[i]));
    assert_gives_a_usual_step(wide, sizeof wide - sizeof wide[0]);
}

ALONE(wrong_files_name_their_line_and_cause)
{
    static const struct {
        const char *text;
        int code;
        const char *words;
    } files[] = {
        {"", err_invalid_xml_doc, "heat.xml:1: "},
        {"<config/>", err_invalid_xml_doc, "there is no <adios-config>"},
        {"<adios-config>\n<adios-group name='g'>\n</adios-config>", err_invalid_xml_doc, ":3: "},
        {"<adios-config>\n" GROUP(SCALARS), err_invalid_xml_doc, "this is not XML"},
        {CONFIG(""), err_no_group_defined, "has no <adios-group>"},
        {"<adios-config host-language='Go'/>", err_invalid_host_language, "\"Go\""},
        {CONFIG(GROUP("\n\n<var name='x' type='dubble'/>")), err_invalid_type_attr,
         ":3: \"x\" needs a type"},
        {CONFIG(GROUP("\r\n<var name='x' type='real' dimensions='nx'/>")), err_invalid_dimension,
         ":2: the dimension \"nx\" of \"x\""},
        {CONFIG(GROUP("<global-bounds dimensions='4'/>")), err_global_offset_required, "offsets"},
        {CONFIG(GROUP("") "<method group='cold' method='MPI'/>"), err_missing_invalid_group,
         "\"cold\""},
        {CONFIG(GROUP("") "<method group='heat' method='FLEXPTH'/>"), err_invalid_write_method,
         "\"FLEXPTH\""},
    };

    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++) {
        assert_adios(init(files[i].text, strlen(files[i].text)), files[i].code);
        assert_holds(adios_errmsg(), files[i].words);
        assert_works(adios_finalize(0));
    }
    assert_adios(adios_init("absent.xml", 0), err_missing_config_file);
}

ALONE(deep_nesting_is_refused)
{
    enum {
        DEPTH = 100000
    };
    static char text[3 * DEPTH + 1];

    for (char *end = text; end < text + sizeof text - 1;)
        end = stpcpy(end, "<a>");
    assert_adios(init(text, strlen(text)), err_invalid_xml_doc);
    assert_holds(adios_errmsg(), "nested too deeply");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(sloppy_files_mean_the_same),
        SCENE(wrong_files_name_their_line_and_cause),
        SCENE(deep_nesting_is_refused),
    };

    return RUN_SCENES(tests, argc, argv);
}
