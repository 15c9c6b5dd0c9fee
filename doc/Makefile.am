# make expands the pattern, so a new page needs no line here.
EXTRA_DIST += $(srcdir)/doc/*.md $(srcdir)/doc/*.svg

TESTS += doc/examples/listings.sh
EXTRA_DIST += doc/examples/listings.sh doc/examples/replay.sh
EXTRA_DIST += $(srcdir)/doc/examples/python/*.py

include doc/examples/arrays/Makefile.am
include doc/examples/channels/Makefile.am
include doc/examples/derivations/Makefile.am
include doc/examples/job/Makefile.am
include doc/examples/keeping/Makefile.am
include doc/examples/lammps/Makefile.am
include doc/examples/gts/Makefile.am
include doc/examples/smartpointer/Makefile.am
include doc/examples/plans/Makefile.am
include doc/examples/overlays/Makefile.am
include doc/examples/records/Makefile.am
include doc/examples/snippets/Makefile.am
include doc/examples/sources/Makefile.am
include doc/examples/staging/Makefile.am
include doc/examples/topics/Makefile.am
include doc/examples/type-text/Makefile.am
include doc/examples/types/Makefile.am
include doc/examples/wants/Makefile.am
include doc/examples/windows/Makefile.am
