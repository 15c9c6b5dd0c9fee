if HAVE_FORTRAN
BINDING = flexpath/adios1/fortran
BINDING_WRITE = flexpath/adios1/fortran/write.c flexpath/adios1/fortran/schema.c
BINDING_READ = flexpath/adios1/fortran/read.c flexpath/adios1/fortran/selection.c
BINDING_MODULES = $(BINDING)/adios_defs_mod.mod $(BINDING)/adios_write_mod.mod \
	$(BINDING)/adios_read_mod.mod

lib_LTLIBRARIES += libcairn-adios-fortran.la
libcairn_adios_fortran_la_SOURCES = flexpath/adios1/fortran/fortran.h flexpath/adios1/binding.h \
	$(BINDING_WRITE) $(BINDING_READ) flexpath/adios1/fortran/adios_defs_mod.f90 \
	flexpath/adios1/fortran/adios_write_mod.f90 flexpath/adios1/fortran/adios_read_mod.f90
libcairn_adios_fortran_la_LIBADD = libcairn-adios.la $(MPI_LIBS)
libcairn_adios_fortran_la_CPPFLAGS = $(ADIOS1_CPPFLAGS)
libcairn_adios_fortran_la_LDFLAGS = -no-undefined
AM_FCFLAGS = -Wall $(WERROR) -frecursive -J$(BINDING) -I$(BINDING)

adios1include_DATA = $(BINDING_MODULES)
pkgconfig_DATA += flexpath/adios1/fortran/cairn-adios-fortran.pc
EXTRA_DIST += flexpath/adios1/fortran/interfaces.awk flexpath/adios1/fortran/bytes_of.inc
CLEANFILES += $(BINDING_MODULES) $(BINDING)/*_declarations.inc $(BINDING)/*_procedures.inc

BINDING_TRANSLATE = $(AM_V_GEN)$(MKDIR_P) $(BINDING) && $(AWK) -v part=$* -f $^ >$@.new && mv $@.new $@
$(BINDING)/write_%.inc: $(BINDING)/interfaces.awk $(BINDING_WRITE)
	$(BINDING_TRANSLATE)
$(BINDING)/read_%.inc: $(BINDING)/interfaces.awk $(BINDING_READ)
	$(BINDING_TRANSLATE)

$(BINDING)/adios_write_mod.lo: $(BINDING)/write_declarations.inc $(BINDING)/write_procedures.inc
$(BINDING)/adios_read_mod.lo: $(BINDING)/read_declarations.inc $(BINDING)/read_procedures.inc
$(BINDING)/adios_write_mod.lo $(BINDING)/adios_read_mod.lo: $(BINDING)/adios_defs_mod.lo \
	$(BINDING)/bytes_of.inc
$(BINDING_MODULES): %.mod: %.lo ;
endif
