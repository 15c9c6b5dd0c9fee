pkginclude_HEADERS += flexpath/include/cairn/query.h
libcore_la_SOURCES += flexpath/reduce/ask.c flexpath/reduce/grain.c flexpath/reduce/grain.h \
	flexpath/reduce/inquiry.c flexpath/reduce/inquiry.h flexpath/reduce/scale.c \
	flexpath/reduce/scale.h flexpath/reduce/tally.c
