/* Finding a host's addresses without blocking the loop. */
#ifndef CM_RESOLVE_H
#define CM_RESOLVE_H

#include "cm/contact.h"
#include "cm/loop.h"

typedef struct cm_resolver cm_resolver;

/* Called once, unless it is cancelled. It may free the resolver. */
typedef void cm_resolved(cm_resolver *resolver, cairn_status status, const cm_address *addresses,
                         size_t count);

struct cm_resolver {
    cm_loop *loop; /* NULL unless it is under way */
    cm_watch watch;
    cm_resolved *done;
};

/* `name` may also be an address. */
cairn_status cm_resolver_start(cm_resolver *resolver, cm_loop *loop, const char *name,
                               cm_resolved *done);
void cm_resolver_cancel(cm_resolver *resolver);

#endif
