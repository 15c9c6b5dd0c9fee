pkginclude_HEADERS += stones/include/cairn/remote.h
