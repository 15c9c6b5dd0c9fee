#include "stones/report/page.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

bool report_has_counts(const report_page *page, const cairn_stone_report *stone)
{
    const cairn_node_report *node = cm_map_get_name(&page->nodes, stone->node);

    return node && node->state == CAIRN_NODE_RUNNING;
}

double report_seconds(double seconds)
{
    return seconds > 0 ? CM_MIN(seconds, 1e12) : 0;
}

/* The bytes in the character at `text`, or 0 if it is a control, is not UTF-8, or is one of the two
 * that XML, and so SVG, cannot hold. */
static size_t printable_length(const char *text)
{
    const unsigned char *byte = (const unsigned char *)text;

    if (byte[0] < 0x80)
        return byte[0] >= ' ' && byte[0] != 0x7F;
    if ((byte[0] == 0xC2 && byte[1] < 0xA0) || strncmp(text, "\xEF\xBF\xBE", 3) == 0 ||
        strncmp(text, "\xEF\xBF\xBF", 3) == 0)
        return 0;

    size_t length = strnlen(text, byte[0] < 0xE0 ? 2 : byte[0] < 0xF0 ? 3 : 4);
    json_t *valid = json_stringn(text, length);

    if (!valid)
        return 0;
    json_decref(valid);
    return length;
}

static const char *escape_of(char character, const char *const *escapes)
{
    while (*escapes && **escapes != character)
        escapes += 2;
    return *escapes ? escapes[1] : NULL;
}

void report_write_escaped(FILE *out, const char *text, const char *const *escapes)
{
    for (size_t length; *text; text += CM_MAX(length, 1)) {
        const char *escape = escape_of(*text, escapes);

        length = printable_length(text);
        if (escape)
            fputs(escape, out);
        else if (length > 0)
            fwrite(text, 1, length, out);
        else
            fprintf(out, "%sx%02x", escape_of('\\', escapes), (unsigned char)*text);
    }
}

static cairn_status write_page(report_page *page, cairn_report_form form)
{
    for (size_t i = 0; i < page->report->node_count; i++)
        CM_TRY(cm_map_put_name(&page->nodes, page->report->nodes[i].name, &page->report->nodes[i]));
    switch (form) {
    case CAIRN_REPORT_JSON:
        return report_write_json(page);
    case CAIRN_REPORT_PROMETHEUS:
        return report_write_prometheus(page);
    case CAIRN_REPORT_DOT:
        return report_write_dot(page);
    }
    return cm_fail(CAIRN_INVALID, "%d is not a cairn_report_form", (int)form);
}

cairn_status cairn_report_text(const cairn_report *report, cairn_report_form form, char **text)
{
    size_t size;

    CM_NEED(report && text);
    *text = NULL;

    report_page page = {.report = report, .out = open_memstream(text, &size)};

    if (!page.out)
        return cm_fail_memory();

    cairn_status status = write_page(&page, form);
    bool whole = !ferror(page.out);

    if ((fclose(page.out) != 0 || !whole || !*text) && status == CAIRN_OK)
        status = cm_fail_memory();
    if (status != CAIRN_OK) {
        free(*text);
        *text = NULL;
    }
    cm_map_free(&page.nodes);
    return status;
}
