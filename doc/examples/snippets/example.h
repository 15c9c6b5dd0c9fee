#include <cairn/base.h>

#include <err.h>
#include <stdio.h>

static inline void must(cairn_status status)
{
    if (status != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
}

/* For a short file. The text is valid until the next call. */
static inline const char *read_text(const char *path)
{
    static char text[4096];
    FILE *file = fopen(path, "r");

    if (!file)
        err(1, "%s", path);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}
