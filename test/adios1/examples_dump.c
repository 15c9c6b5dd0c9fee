/* Prints all that the read API tells of the files that are named, for the script `examples`, which
 * builds it on both ADIOS and Cairn. WITHOUT_BLOCKS in the environment leaves out the blocks. */
#include <adios_read.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(int ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "%s: %s\n", what, adios_errmsg());
        exit(1);
    }
}

static void print_numbers(const char *label, const uint64_t *numbers, int count)
{
    printf(" %s", label);
    for (int i = 0; i < count; i++)
        printf(" %" PRIu64, numbers[i]);
}

static void print_bytes(const void *data, size_t size)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < size; i++)
        hash = hash * 1000003 + ((const unsigned char *)data)[i] + 1;
    printf(" %zu bytes %" PRIx64 "\n", size, hash);
}

static void print_selected(ADIOS_FILE *file, const ADIOS_VARINFO *info, ADIOS_SELECTION *selection,
                           const uint64_t *count, int step)
{
    size_t size = adios_type_size(info->type, info->value);

    for (int d = 0; d < info->ndim; d++)
        size *= count[d];
    void *data = calloc(size + 1, 1);
    must(data && !adios_schedule_read_byid(file, selection, info->varid, step, 1, data) &&
             !adios_perform_reads(file, 1),
         file->var_namelist[info->varid]);
    print_bytes(data, size);
    free(data);
    adios_selection_delete(selection);
}

static void print_variable(ADIOS_FILE *file, const char *name)
{
    static const uint64_t origin[32];
    ADIOS_VARINFO *info = adios_inq_var(file, name);

    must(info && !adios_inq_var_blockinfo(file, info), name);
    printf("variable %s: %s, %d steps,", name, adios_type_to_string(info->type), info->nsteps);
    print_numbers(info->global ? "global" : "local", info->dims, info->ndim);
    print_bytes(info->value, info->ndim ? 0 : adios_type_size(info->type, info->value));

    const ADIOS_VARBLOCK *block = info->blockinfo;
    for (int step = 0; step < info->nsteps; step++) {
        for (int b = 0; b < info->nblocks[step] && !getenv("WITHOUT_BLOCKS"); b++, block++) {
            printf("  %s step %d block %d", name, step, b);
            print_numbers("at", block->start, info->ndim);
            print_numbers("of", block->count, info->ndim);
            print_selected(file, info, adios_selection_writeblock(b), block->count, step);
        }
        if (info->global && info->ndim > 0) {
            printf("  %s step %d whole", name, step);
            print_selected(file, info, adios_selection_boundingbox(info->ndim, origin, info->dims),
                           info->dims, step);
        }
    }
    adios_free_varinfo(info);
}

static void print_attribute(ADIOS_FILE *file, const char *name)
{
    enum ADIOS_DATATYPES type;
    int size;
    void *data;

    must(!adios_get_attr(file, name, &type, &size, &data), name);
    printf("attribute %s: %s", name, adios_type_to_string(type));
    if (type == adios_string_array) {
        /* ADIOS frees the strings itself, on closing. */
        for (size_t i = 0; i < size / sizeof(char *); i++)
            printf(" \"%s\"", ((char **)data)[i]);
        size = 0;
    } else if (type == adios_string) {
        printf(" \"%s\"", (char *)data);
    }
    print_bytes(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    must(!adios_read_init_method(ADIOS_READ_METHOD_BP, MPI_COMM_SELF, ""), "starting");
    for (int i = 1; i < argc; i++) {
        ADIOS_FILE *file = adios_read_open_file(argv[i], ADIOS_READ_METHOD_BP, MPI_COMM_SELF);

        must(file != NULL, argv[i]);
        printf("file %s: steps %d to %d\n", argv[i], file->current_step, file->last_step);
        for (int v = 0; v < file->nvars; v++)
            print_variable(file, file->var_namelist[v]);
        for (int a = 0; a < file->nattrs; a++)
            print_attribute(file, file->attr_namelist[a]);
        adios_read_close(file);
    }
    adios_read_finalize_method(ADIOS_READ_METHOD_BP);
    return MPI_Finalize();
}
