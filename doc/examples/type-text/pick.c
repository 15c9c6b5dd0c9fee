/* pick FILE PATH: prints one number from each record, whatever its type. */
#include <cairn/records.h>
#include <cairn/values.h>

#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    cairn_record_reader *reader;
    const cairn_type *type;
    const void *record;

    if (argc != 3)
        errx(2, "usage: pick FILE PATH");

    cairn_status status = cairn_record_reader_open(argv[1], &reader);

    while (status == CAIRN_OK && (status = cairn_record_read(reader, &type, &record)) == CAIRN_OK) {
        cairn_value root = cairn_value_of(type, record);
        double number;

        if ((status = cairn_value_real(&root, argv[2], &number)) == CAIRN_OK)
            printf("%g\n", number);
    }
    if (status != CAIRN_END)
        fprintf(stderr, "%s\n", cairn_last_error());
    cairn_record_reader_close(reader);
    return status != CAIRN_END;
}
