pkginclude_HEADERS += ffs/include/cairn/fields.h ffs/include/cairn/schema.h \
	ffs/include/cairn/values.h

libcore_la_SOURCES += \
	ffs/text/parser.c ffs/text/parser.h ffs/text/build.c ffs/text/constant.c \
	ffs/text/declaration.c ffs/text/declarator.c ffs/text/default.c ffs/text/definition.c \
	ffs/text/member.c ffs/text/specifier.c \
	ffs/text/directives.c ffs/text/directives.h \
	ffs/text/identifiers.c ffs/text/identifiers.h ffs/text/print.c \
	ffs/text/schema.c ffs/text/schema.h \
	ffs/values/cursor.c ffs/values/cursor.h ffs/values/getters.c ffs/values/json.c
