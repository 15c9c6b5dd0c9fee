noinst_LTLIBRARIES += libdialect.la
libdialect_la_SOURCES = flexpath/adios/dialect.c flexpath/adios/dialect.h
libdialect_la_CFLAGS = $(LIBRARY_CFLAGS)
