/* ADIOS reads its XML with Mini-XML, whose leniency users' files rely on, so this does too. */
#include "flexpath/adios1/write/xml.h"

#include <mxml.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_TEXT = 256 << 20,
    MAX_DEPTH = 100 /* Mini-XML frees by recursion */
};

typedef struct reader {
    const a1_xml *xml;
    FILE *stream;
    long counted; /* the bytes whose lines `line` counts */
    int line;
    int depth;
    int code; /* of the last failure */
    bool fortran;
    bool has_said_schema;
    a1_group *group;
} reader;

static const struct {
    enum ADIOS_DATATYPES type;
    const char *names;
} types[] = {
    {adios_byte, "byte,char,integer*1"},
    {adios_short, "short,integer*2"},
    {adios_integer, "integer,int,integer*4"},
    {adios_long, "long,long long,integer*8"},
    {adios_unsigned_byte, "unsigned byte,unsigned char,unsigned integer*1"},
    {adios_unsigned_short, "unsigned short,unsigned integer*2"},
    {adios_unsigned_integer, "unsigned integer,unsigned int,unsigned integer*4"},
    {adios_unsigned_long, "unsigned long,unsigned long long,unsigned integer*8"},
    {adios_real, "real,float,real*4"},
    {adios_double, "double,long float,real*8"},
    {adios_long_double, "long double,real*16"},
    {adios_string, "string"},
    {adios_complex, "complex,complex*8"},
    {adios_double_complex, "double complex,complex*16"},
};

#define SCHEMA_OF_VAR "mesh,center,time-steps,time-scale,time-series-format,hyperslab"
#define SHAPE "dimensions,dimension,global-dimensions,global-dimension"
#define STARTS "offsets,offset,local-offsets,local-offset"

/* `names` are apart by commas. Letter case does not count. */
static bool is_among(const char *name, const char *names)
{
    size_t length = strlen(name);

    for (const char *at = names;; at++) {
        size_t span = strcspn(at, ",");

        if (span == length && strncasecmp(at, name, length) == 0)
            return true;
        at += span;
        if (!*at)
            return false;
    }
}

static bool is(mxml_node_t *element, const char *names)
{
    return is_among(mxmlGetElement(element), names);
}

static const char *attribute(mxml_node_t *element, const char *names)
{
    for (int i = 0; i < mxmlElementGetAttrCount(element); i++) {
        const char *name, *value = mxmlElementGetAttrByIndex(element, i, &name);

        if (is_among(name, names))
            return value;
    }
    return NULL;
}

static void check_attributes(const reader *in, mxml_node_t *element, const char *known)
{
    for (int i = 0; in->xml->warns && i < mxmlElementGetAttrCount(element); i++) {
        const char *name;

        mxmlElementGetAttrByIndex(element, i, &name);
        if (!is_among(name, known))
            a1_warn("<%s> has no attribute \"%s\", which is ignored", mxmlGetElement(element),
                    name);
    }
}

static int ignore(const reader *in, mxml_node_t *element)
{
    if (in->xml->warns)
        a1_warn("<%s> has no meaning in <%s>, and is ignored with all that it holds",
                mxmlGetElement(element), mxmlGetElement(mxmlGetParent(element)));
    return 0;
}

static int ignore_schema(reader *in)
{
    if (in->xml->warns && !in->has_said_schema)
        a1_warn("meshes, links and histograms are not supported on Cairn, and are left out; "
                "variables are written all the same");
    in->has_said_schema = true;
    return 0;
}

static void enter(const reader *in, mxml_node_t *element)
{
    a1_set_place(in->xml->path, (int)(intptr_t)mxmlGetUserData(element));
}

static void read_children(reader *in, mxml_node_t *parent, int (*read)(reader *, mxml_node_t *))
{
    for (mxml_node_t *at = mxmlGetFirstChild(parent); at; at = mxmlGetNextSibling(at)) {
        if (mxmlGetType(at) != MXML_ELEMENT)
            continue;
        enter(in, at);

        int code = read(in, at);

        in->code = code ? code : in->code;
    }
}

static int read_type(mxml_node_t *element, const char *text, enum ADIOS_DATATYPES *type)
{
    const char *name = attribute(element, "name");

    *type = adios_unknown;
    for (size_t i = 0; text && i < sizeof types / sizeof types[0]; i++) {
        if (is_among(text, types[i].names)) {
            *type = types[i].type;
            return 0;
        }
    }
    return a1_fail(err_invalid_type_attr,
                   "\"%s\" needs a type such as integer, double or string, and not \"%s\"",
                   name ? name : "", text ? text : "");
}

static int read_language(mxml_node_t *element, bool *fortran)
{
    const char *language = attribute(element, "host-language");

    if (language && !is_among(language, "Fortran,C,C++,cpp"))
        return a1_fail(err_invalid_host_language, "host-language is C or Fortran, and not \"%s\"",
                       language);
    if (language)
        *fortran = is_among(language, "Fortran");
    return 0;
}

static int read_variable(reader *in, mxml_node_t *element)
{
    const a1_xml_observer *observer = in->xml->observer;
    mxml_node_t *parent = mxmlGetParent(element);
    bool is_global = is(parent, "global-bounds");
    const char *spelling = attribute(element, "gwrite");
    a1_definition definition = {.name = attribute(element, "name"),
                                .path = attribute(element, "path"),
                                .counts = attribute(element, "dimensions,dimension"),
                                .shape = is_global ? attribute(parent, SHAPE) : NULL,
                                .starts = is_global ? attribute(parent, STARTS) : NULL};
    a1_variable *variable;

    check_attributes(
        in, element,
        "name,path,type,dimensions,dimension,gwrite,gread,read,transform," SCHEMA_OF_VAR);
    A1_TRY(read_type(element, attribute(element, "type"), &definition.type));
    A1_TRY(a1_variable_define(in->group, &definition, &variable));
    if (attribute(element, SCHEMA_OF_VAR))
        ignore_schema(in);
    if (in->xml->warns && a1_transform_accept(attribute(element, "transform")))
        a1_warn("\"%s\" is not a transform, and is ignored", attribute(element, "transform"));
    if (!observer)
        return 0;
    variable->spelling = strdup(spelling && spelling[0] ? spelling : variable->name);
    if (!variable->spelling)
        return a1_no_memory();
    observer->variable(variable, attribute(element, "gread"), observer->arg);
    return 0;
}

static int read_attribute(reader *in, mxml_node_t *element)
{
    const char *value = attribute(element, "value"), *variable = attribute(element, "var");
    const char *type_name = attribute(element, "type");
    enum ADIOS_DATATYPES type = adios_string;

    check_attributes(in, element, "name,path,type,value,var");
    if (value && variable)
        return a1_fail(err_invalid_value_attr, "an attribute has a value or a var, and not both");
    if (value && type_name)
        A1_TRY(read_type(element, type_name, &type));
    return a1_attribute_define(in->group, attribute(element, "name"), attribute(element, "path"),
                               type, value, variable);
}

static int read_code(const reader *in, mxml_node_t *element)
{
    const char *statement = attribute(element, "src");

    check_attributes(in, element, "src");
    if (!statement)
        return a1_fail(err_invalid_xml_doc, "<gwrite> needs a src");
    if (in->xml->observer)
        in->xml->observer->code(statement, in->xml->observer->arg);
    return 0;
}

static int read_member(reader *in, mxml_node_t *element)
{
    if (is(element, "var"))
        return read_variable(in, element);
    if (is(element, "attribute"))
        return read_attribute(in, element);
    if (is(element, "gwrite"))
        return read_code(in, element);
    if (is(element, "mesh,multilink,link"))
        return ignore_schema(in);
    if (!is(element, "global-bounds"))
        return ignore(in, element);
    check_attributes(in, element, SHAPE "," STARTS);
    if (!attribute(element, SHAPE))
        return a1_fail(err_global_dim_required, "<global-bounds> needs dimensions");
    if (!attribute(element, STARTS))
        return a1_fail(err_global_offset_required, "<global-bounds> needs offsets");
    read_children(in, element, read_member);
    return 0;
}

static int read_group(reader *in, mxml_node_t *element)
{
    const char *name = attribute(element, "name");
    bool fortran = in->fortran;

    if (!is(element, "adios-group"))
        return 0;
    check_attributes(in, element,
                     "name,host-language,time-index,stats,coordination-communicator,"
                     "coordination-var");
    if (!name)
        return a1_fail(err_invalid_group, "<adios-group> needs a name");
    if (a1_group_named(name) && in->xml->warns)
        a1_warn("there is a group \"%s\" already, which is the one that counts", name);
    if (a1_group_named(name)) {
        in->group = a1_group_named(name);
        return 0;
    }
    A1_TRY(read_language(element, &fortran));
    A1_TRY(a1_group_create(name, attribute(element, "time-index"), &in->group));
    in->group->fortran = fortran;
    if (in->xml->observer)
        A1_TRY(in->xml->observer->group(in->group, in->xml->observer->arg));
    read_children(in, element, read_member);
    return 0;
}

/* Its text, without comments. A line's end parts two parameters, as a semicolon does. */
static char *parameters_of(mxml_node_t *element)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    for (mxml_node_t *at = mxmlGetFirstChild(element); at; at = mxmlGetNextSibling(at)) {
        const char *part = mxmlGetType(at) == MXML_OPAQUE ? mxmlGetOpaque(at) : mxmlGetCDATA(at);

        for (; part && *part; part++)
            fputc(*part == '\n' || *part == '\r' ? ';' : *part, out);
    }
    fclose(out);
    return text;
}

static int read_method(reader *in, mxml_node_t *element)
{
    const char *name = attribute(element, "group");
    a1_group *group = name ? a1_group_named(name) : NULL;

    check_attributes(in, element, "group,method,base-path,priority,iterations");
    if (!group)
        return a1_fail(err_missing_invalid_group, "there is no group \"%s\" for this method",
                       name ? name : "");

    char *parameters = parameters_of(element);
    int code = parameters ? a1_method_select(group, attribute(element, "method"), parameters,
                                             attribute(element, "base-path"))
                          : a1_no_memory();

    free(parameters);
    return code;
}

/* A channel sizes its own buffers, and publishes each step as it ends. */
static int read_other(reader *in, mxml_node_t *element)
{
    if (is(element, "method,transport"))
        return read_method(in, element);
    if (is(element, "analysis"))
        return ignore_schema(in);
    return is(element, "adios-group,buffer,time-aggregation") ? 0 : ignore(in, element);
}

static int read_document(reader *in, mxml_node_t *top)
{
    mxml_node_t *root = top;

    while (root && !(mxmlGetType(root) == MXML_ELEMENT && is(root, "adios-config")))
        root = mxmlWalkNext(root, top, MXML_DESCEND);
    a1_set_place(in->xml->path, 1);
    if (!root)
        return a1_fail(err_invalid_xml_doc, "there is no <adios-config>");
    enter(in, root);
    check_attributes(in, root, "host-language,schema-version");
    A1_TRY(read_language(root, &in->fortran));
    read_children(in, root, read_group);
    read_children(in, root, read_other);
    enter(in, root);
    if (!in->group && !in->code)
        return a1_fail(err_no_group_defined, "<adios-config> has no <adios-group>");
    return in->code;
}

static int line_now(reader *in)
{
    const char *text = in->xml->text.data;

    for (long end = ftell(in->stream); in->counted < end; in->counted++)
        in->line += text[in->counted] == '\n';
    return in->line;
}

/* Mini-XML gives its handler of errors no argument of ours. */
static reader *parsing;

static void on_error(const char *message)
{
    const char *line = strstr(message, " on line ");

    if (parsing->code)
        return;
    a1_set_place(parsing->xml->path, line_now(parsing));
    parsing->code = a1_fail(err_invalid_xml_doc, "this is not XML: %.*s",
                            (int)(line ? (size_t)(line - message) : strlen(message)), message);
}

/* What is not retained is dropped: comments and directives. */
static void on_node(mxml_node_t *node, mxml_sax_event_t event, void *arg)
{
    reader *in = arg;

    if (event == MXML_SAX_ELEMENT_OPEN || event == MXML_SAX_DATA || event == MXML_SAX_CDATA)
        mxmlRetain(node);
    if (event == MXML_SAX_ELEMENT_CLOSE)
        in->depth--;
    if (event != MXML_SAX_ELEMENT_OPEN)
        return;
    mxmlSetUserData(node, (void *)(intptr_t)line_now(in)); // NOLINT(performance-no-int-to-ptr)
    if (++in->depth > MAX_DEPTH) {
        on_error("its elements are nested too deeply");
        fseek(in->stream, 0, SEEK_END);
    }
}

static int parse(reader *in, mxml_node_t *top)
{
    parsing = in;
    mxmlSetErrorCallback(on_error);
    if (!mxmlSAXLoadFile(top, in->stream, MXML_OPAQUE_CALLBACK, on_node, in) || in->depth > 0)
        on_error("it ends too soon");
    mxmlSetErrorCallback(NULL);
    parsing = NULL;
    return in->code;
}

int a1_xml_define(const a1_xml *xml)
{
    reader in = {.xml = xml, .line = 1, .fortran = true};
    mxml_node_t *top = mxmlNewElement(NULL, "file");

    in.stream = fmemopen(xml->text.data, xml->text.size, "r");

    int code = top && in.stream ? parse(&in, top) : a1_no_memory();

    if (!code)
        code = read_document(&in, top);
    a1_set_place(NULL, 0);
    mxmlDelete(top);
    if (in.stream)
        fclose(in.stream);
    return adios_errno = code;
}

static int load(a1_xml *xml, FILE *file)
{
    size_t size = 0;

    while (size == xml->text.size) {
        if (size >= MAX_TEXT)
            return a1_fail(err_invalid_xml_doc, "%s is over the limit of 256 MiB", xml->path);
        A1_TRY(a1_bytes_reserve(&xml->text, size ? 2 * size : 1 << 16));
        size += fread((char *)xml->text.data + size, 1, xml->text.size - size, file);
    }
    xml->text.size = size;
    if (ferror(file))
        return a1_fail(err_missing_config_file, "cannot read %s: %s", xml->path, strerror(errno));
    return 0;
}

int a1_xml_load(a1_xml *xml)
{
    FILE *file = fopen(xml->path, "re");

    if (!file)
        return a1_fail(err_missing_config_file, "cannot open %s: %s", xml->path, strerror(errno));

    int code = load(xml, file);

    fclose(file);
    return code;
}
