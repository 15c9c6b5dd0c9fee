/* cairn-gpp FILE.xml writes, for each group G, the statements that write and read its variables:
 * gwrite_G.ch and gread_G.ch for C, or gwrite_G.fh and gread_G.fh for Fortran.
 *
 * What the XML gives as gwrite, gread or src is the program's own code. Names are only text. */
#include "flexpath/adios1/write/xml.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct text {
    FILE *out;
    char *data;
    size_t size;
} text;

typedef struct includes {
    struct includes *next;
    const a1_group *group;
    text sizes, writes, reads;
} includes;

static void begin_text(text *part)
{
    part->out = open_memstream(&part->data, &part->size);
    if (!part->out)
        err(1, "open_memstream");
}

static int on_group(const a1_group *group, void *arg)
{
    if (strchr(group->name, '/'))
        return a1_fail(err_invalid_group, "the group \"%s\" cannot be part of a file's name",
                       group->name);

    includes **latest = (includes **)arg, *made = malloc(sizeof *made);

    if (!made)
        return a1_no_memory();
    *made = (includes){.next = *latest, .group = group};
    begin_text(&made->sizes);
    begin_text(&made->writes);
    begin_text(&made->reads);
    *latest = made;
    return 0;
}

static void print_name(FILE *out, const a1_variable *variable)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)variable->key; *at; at++) {
        if (variable->group->fortran && (*at < ' ' || *at == '\\'))
            fprintf(out, "\" // achar(%d) // \"", *at);
        else if (variable->group->fortran && *at == '"')
            fputs("\"\"", out);
        else if (!variable->group->fortran && (*at < ' ' || strchr("\"\\?", *at)))
            fprintf(out, "\\%03o", *at);
        else
            fputc(*at, out);
    }
    fputc('"', out);
}

/* A statement for each variable, since Fortran limits the lines of one. */
static void print_size(FILE *out, const a1_variable *variable)
{
    bool fortran = variable->group->fortran;

    fputs(fortran ? "adios_groupsize = adios_groupsize + " : "adios_groupsize += ", out);
    if (variable->kind == CAIRN_STRING)
        fprintf(out, fortran ? "len_trim(%s)" : "strlen(%s)", variable->spelling);
    else
        fprintf(out, fortran ? "%zu_8" : "(uint64_t)%zu", cairn_kind_size(variable->kind));
    for (size_t i = 0; i < variable->ndims; i++) {
        a1_extent count = variable->dimensions[i].count;

        fputs(fortran ? " &\n    * " : " * ", out);
        if (count.scalar)
            fprintf(out, "(%s)", count.scalar->spelling);
        else
            fprintf(out, fortran ? "%zu_8" : "%zu", count.number);
    }
    fputs(fortran ? "\n" : ";\n", out);
}

static void on_variable(const a1_variable *variable, const char *read_into, void *arg)
{
    includes *latest = *(includes **)arg;
    FILE *writes = latest->writes.out, *reads = latest->reads.out;
    bool fortran = variable->group->fortran;

    print_size(latest->sizes.out, variable);
    fputs(fortran ? "call adios_write(adios_handle, &\n    " : "adios_write(adios_handle, ",
          writes);
    print_name(writes, variable);
    if (fortran)
        fprintf(writes, ", &\n    %s, adios_err)\n", variable->spelling);
    else
        fprintf(writes, ", %s%s);\n",
                variable->form == A1_SCALAR && variable->kind != CAIRN_STRING ? "&" : "",
                variable->spelling);
    if (variable->form == A1_SCALAR)
        return;
    fputs(fortran ? "call adios_schedule_read(fp, s, &\n    " : "adios_schedule_read(fp, s, ",
          reads);
    print_name(reads, variable);
    fprintf(reads, fortran ? ", 0, 1, &\n    %s, adios_err)\n" : ", 0, 1, %s);\n",
            read_into && read_into[0] ? read_into : variable->spelling);
}

static void on_code(const char *statement, void *arg)
{
    fprintf((*(includes **)arg)->writes.out, "%s\n", statement);
}

static FILE *create(const char *kind, const a1_group *group, char **name)
{
    if (asprintf(name, "%s_%s.%s", kind, group->name, group->fortran ? "fh" : "ch") < 0)
        err(1, "asprintf");

    FILE *file = fopen(*name, "w");

    if (!file)
        err(1, "cannot create %s", *name);
    return file;
}

static void finish(FILE *file, char *name)
{
    if (ferror(file) || fclose(file) != 0)
        err(1, "cannot write %s", name);
    free(name);
}

static void save(const includes *made)
{
    bool fortran = made->group->fortran;
    char *name;
    FILE *file = create("gwrite", made->group, &name);

    fprintf(file,
            fortran ? "adios_groupsize = 0\n%s"
                      "call adios_group_size(adios_handle, adios_groupsize, adios_totalsize, "
                      "adios_err)\n%s"
                    : "adios_groupsize = 0;\n%s"
                      "adios_group_size(adios_handle, adios_groupsize, &adios_totalsize);\n%s",
            made->sizes.data, made->writes.data);
    finish(file, name);
    file = create("gread", made->group, &name);
    fprintf(file,
            fortran ? "call adios_selection_writeblock(s, rank)\n%s"
                      "call adios_perform_reads(fp, adios_err)\ncall adios_selection_delete(s)\n"
                    : "s = adios_selection_writeblock(rank);\n%s"
                      "adios_perform_reads(fp, 1);\nadios_selection_delete(s);\n",
            made->reads.data);
    finish(file, name);
}

int main(int argc, char **argv)
{
    includes *all = NULL;
    a1_xml_observer observer = {on_group, on_variable, on_code, (void *)&all};
    bool wants_help = argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);

    if (argc != 2 || argv[1][0] == '-') {
        fputs("usage: cairn-gpp FILE.xml\n"
              "Writes each group's gwrite_ and gread_ includes in the current directory.\n",
              wants_help ? stdout : stderr);
        return wants_help ? 0 : 2;
    }

    a1_xml xml = {.path = argv[1], .warns = true, .observer = &observer};
    bool failed = a1_xml_load(&xml) || a1_xml_define(&xml);

    for (includes *made; (made = all);) {
        all = made->next;
        if (fclose(made->sizes.out) || fclose(made->writes.out) || fclose(made->reads.out))
            err(1, "cannot hold the statements");
        if (!failed)
            save(made);
        free(made->sizes.data);
        free(made->writes.data);
        free(made->reads.data);
        free(made);
    }
    a1_groups_free();
    free(xml.text.data);
    return failed;
}
