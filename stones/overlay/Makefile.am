pkginclude_HEADERS += stones/include/cairn/overlay.h

libcore_la_SOURCES += stones/overlay/plan.h \
	stones/overlay/plan/checker.h stones/overlay/plan/code.c stones/overlay/plan/declarations.c \
	stones/overlay/plan/edit.c stones/overlay/plan/files.c stones/overlay/plan/graft.c \
	stones/overlay/plan/links.c \
	stones/overlay/plan/mistakes.c stones/overlay/plan/outside.c stones/overlay/plan/parts.h \
	stones/overlay/plan/plan.c stones/overlay/plan/read.c stones/overlay/plan/report.c \
	stones/overlay/plan/resolve.c stones/overlay/plan/rules.c \
	stones/overlay/plan/travel.c stones/overlay/plan/typing.c stones/overlay/plan/wiring.c \
	stones/overlay/plan/wiring.h

libcore_la_SOURCES += \
	stones/overlay/claim.c stones/overlay/claim.h \
	stones/overlay/directory.c stones/overlay/directory.h \
	stones/overlay/papers.c stones/overlay/papers.h stones/overlay/roll.c stones/overlay/roll.h

libcore_la_SOURCES += \
	stones/overlay/build.c stones/overlay/deploy.c \
	stones/overlay/difference.c stones/overlay/difference.h stones/overlay/far.h \
	stones/overlay/keeper.c \
	stones/overlay/member.c stones/overlay/member.h stones/overlay/neighbours.c \
	stones/overlay/pulse.c stones/overlay/spent.c stones/overlay/stall.c \
	stones/overlay/steer.c stones/overlay/steps.c stones/overlay/survey.c stones/overlay/survey.h
