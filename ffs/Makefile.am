pkginclude_HEADERS += ffs/include/cairn/types.h
