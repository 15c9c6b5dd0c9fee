pkginclude_HEADERS += flexpath/include/cairn/channel.h
pkgconfig_DATA += flexpath/cairn.pc
