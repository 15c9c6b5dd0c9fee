libcairn_adios_la_SOURCES += flexpath/adios1/marks.h
