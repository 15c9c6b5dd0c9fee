#include "energy.h"

#include <cairn/overlay.h>

#include <stdio.h>
#include <stdlib.h>

static void check(cairn_status status)
{
    if (status != CAIRN_OK) {
        fprintf(stderr, "simulate: %s\n", cairn_last_error());
        exit(EXIT_FAILURE);
    }
}

static cairn_status on_alarm(cairn_event *event, cairn_outcome *outcome, void *out)
{
    const struct energy *energy = cairn_event_record(event);

    (void)outcome;
    fprintf(out, "the energy jumped to %g in step %ld\n", energy->total, energy->step);
    return CAIRN_OK;
}

int main(void)
{
    const cairn_type *type;
    cairn_overlay *overlay;
    cairn_stone *energies;
    cairn_host *host;

    check(cairn_host_create(&host));
    check(cairn_host_add_action(host, "on_alarm", on_alarm, stdout));
    check(cairn_overlay_join("alarm.yaml", "simulation", &(cairn_overlay_spec){.host = host},
                             &overlay));
    check(cairn_overlay_source(overlay, "energies", &energies, &type));
    for (struct energy now = {0}; now.step < 5; now.step++) {
        now.total += (double)(now.step * now.step);
        check(cairn_submit(energies, type, &now, CAIRN_WAIT));
    }
    check(cairn_overlay_leave(overlay));
    cairn_host_free(host);
    return EXIT_SUCCESS;
}
