pkginclude_HEADERS += stones/include/cairn/stones.h
