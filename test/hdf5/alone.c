/* What only C programs do: lend memory, move several datasets at once, and leave ids open. */
#include <hdf5.h>

#include <err.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

static hid_t types[2], all[2] = {H5S_ALL, H5S_ALL};

/* Leaves its datasets open. */
static hid_t write_file(const char *name, int value, hid_t fapl)
{
    static int lent[4];
    int copied[4] = {value};
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl);
    hid_t space = H5Screate_simple(1, (hsize_t[]){4}, NULL), datasets[2];

    for (int i = 0; i < 2; i++)
        datasets[i] = H5Dcreate2(file, i ? "shallow" : "deep", H5T_STD_I32LE, space, H5P_DEFAULT,
                                 H5P_DEFAULT, H5P_DEFAULT);
    CHECK(H5Dwrite_multi(2, datasets, types, all, all, H5P_DEFAULT,
                         (const void *[]){copied, lent}) == 0);
    copied[0] = -1;
    lent[0] = value;
    return file;
}

static void read_file(const char *name, int value)
{
    int deep[4], shallow[4];
    hid_t file = H5Fopen(name, H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t datasets[2] = {H5Dopen2(file, "deep", H5P_DEFAULT),
                         H5Dopen2(file, "shallow", H5P_DEFAULT)};

    CHECK(H5Dread_multi(2, datasets, types, all, all, H5P_DEFAULT, (void *[]){deep, shallow}) == 0);
    CHECK(deep[0] == value && shallow[0] == value);
    CHECK(H5Fclose(file) == 0);
}

int main(int argc, char **argv)
{
    hid_t strong = H5Pcreate(H5P_FILE_ACCESS);

    types[0] = types[1] = H5T_NATIVE_INT;
    if (argc > 1 && strcmp(argv[1], "read") == 0) {
        for (int value = 1; value <= 4; value++)
            read_file("s.h5", value);
        return 0;
    }
    CHECK(H5Pset_fclose_degree(strong, H5F_CLOSE_STRONG) == 0);
    CHECK(H5Fis_accessible("s.h5", H5P_DEFAULT) == 0);
    CHECK(H5Fclose(write_file("s.h5", 1, strong)) == 0);
    CHECK(H5Fis_accessible("s.h5", H5P_DEFAULT) > 0);
    CHECK(H5Fclose(write_file("s.h5", 2, H5P_DEFAULT)) == 0);
    CHECK(H5Fclose(write_file("s.h5", 3, H5P_DEFAULT)) == 0);
    CHECK(write_file("s.h5", 4, H5P_DEFAULT) > 0);
    return 0;
}
