#include <cairn/fields.h>
#include <cairn/wants.h>
#include <err.h>
#include <stdio.h>

typedef struct frame {
    float time;
    size_t cells;
    double *vorticity;
    char *unit;
} frame;

int main(void)
{
    const cairn_field fields[] = {CAIRN_FIELD(frame, time), CAIRN_FIELD(frame, cells),
                                  CAIRN_DYNAMIC_FIELD(frame, vorticity, cells),
                                  CAIRN_FIELD(frame, unit, "1/s")};
    cairn_subscriber *in;
    cairn_type *type;
    frame now;

    if (CAIRN_TYPE_CREATE(frame, fields, &type))
        errx(1, "%s", cairn_last_error());

    cairn_status status =
        cairn_subscribe_to("flow", NULL, &(cairn_want){.type = type}, 1, NULL, &in);
    while (!status && !(status = cairn_next_step(in, CAIRN_WAIT)) &&
           !(status = cairn_get_fields(in, type, &now)))
        printf("at %g, %g %s in one of %zu cells\n", now.time, now.vorticity[500020], now.unit,
               now.cells);
    if (status != CAIRN_END || cairn_subscriber_close(in))
        errx(1, "%s", cairn_last_error());
    cairn_type_release(type);
}
