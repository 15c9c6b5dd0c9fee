adios1include_HEADERS += flexpath/adios1/include/adios_link.h \
	flexpath/adios1/include/adios_query.h flexpath/adios1/include/adios_read.h \
	flexpath/adios1/include/adios_read_ext.h flexpath/adios1/include/adios_read_v1.h \
	flexpath/adios1/include/adios_read_v2.h flexpath/adios1/include/adios_schema.h \
	flexpath/adios1/include/adios_selection.h

libcairn_adios_la_SOURCES += flexpath/adios1/marks.h flexpath/adios1/read/extras.c \
	flexpath/adios1/read/file.h flexpath/adios1/read/get.c flexpath/adios1/read/index.c \
	flexpath/adios1/read/inquire.c flexpath/adios1/read/methods.c flexpath/adios1/read/open.c \
	flexpath/adios1/read/schedule.c flexpath/adios1/read/selection.c \
	flexpath/adios1/read/source.c flexpath/adios1/read/statistics.c
