#include <cairn/schema.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct series {
    int n;
    float *x;
} series;

int main(void)
{
    cairn_type *type;
    char *text;

    if (cairn_type_parse("struct series { int n; float x[n]; };", &type) != CAIRN_OK ||
        cairn_type_text(type, &text) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
    if (cairn_type_size(type) != sizeof(series))
        errx(1, "the text and the structure have drifted apart");
    fputs(text, stdout);
    free(text);
    cairn_type_release(type);
}
