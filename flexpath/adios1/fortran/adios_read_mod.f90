module adios_read_mod
    use adios_defs_mod
    implicit none
    private bytes_of, text_of

    include "read_declarations.inc"
contains
    include "read_procedures.inc"
    include "bytes_of.inc"
end module
