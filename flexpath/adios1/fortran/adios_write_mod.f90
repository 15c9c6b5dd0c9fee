module adios_write_mod
    use adios_defs_mod
    implicit none
    private bytes_of, text_of, define_from_scalar, define_from_array, define

    include "write_declarations.inc"

    interface
        logical(4) function adios_is_initialized()
        end function
    end interface

    interface adios_define_attribute_byvalue
        module procedure define_from_scalar, define_from_array
    end interface
contains
    include "write_procedures.inc"
    include "bytes_of.inc"

    ! A number may be the first of several in an array.
    subroutine define_from_scalar(group_id, attrname, path, nelems, values, err)
        integer(8) :: group_id
        character(*) :: attrname, path
        integer(4) :: nelems, err
        class(*), target :: values

        call define(group_id, attrname, path, nelems, values, .false., err)
    end subroutine

    subroutine define_from_array(group_id, attrname, path, nelems, values, err)
        integer(8) :: group_id
        character(*) :: attrname, path
        integer(4) :: nelems, err
        class(*) :: values(:)
        class(*), allocatable, target :: adjacent(:)

        if (nelems < 1 .or. nelems > size(values)) then
            call cairn_adios_refuse_attribute(attrname, "does not have nelems values", err)
        else
            allocate(adjacent, source=values)
            call define(group_id, attrname, path, nelems, adjacent(1), .true., err)
        end if
    end subroutine

    subroutine define(group_id, attrname, path, nelems, first, is_array, err)
        integer(8) :: group_id
        character(*) :: attrname, path
        integer(4) :: nelems, err
        class(*), target :: first
        logical :: is_array
        integer(4), parameter :: strings_in_c = 12

        select type (first)
        type is (integer(1)); call define_as(adios_byte, bytes_of(first))
        type is (integer(2)); call define_as(adios_short, bytes_of(first))
        type is (integer(4)); call define_as(adios_integer, bytes_of(first))
        type is (integer(8)); call define_as(adios_long, bytes_of(first))
        type is (real(4)); call define_as(adios_real, bytes_of(first))
        type is (real(8)); call define_as(adios_double, bytes_of(first))
        type is (complex(4)); call define_as(adios_complex, bytes_of(first))
        type is (complex(8)); call define_as(adios_double_complex, bytes_of(first))
        type is (character(*))
            if (is_array .or. nelems == 1) then
                call define_as(merge(strings_in_c, adios_string, is_array), first)
            else
                call cairn_adios_refuse_attribute(attrname, "is one string, but nelems is not 1", err)
            end if
        class default
            call cairn_adios_refuse_attribute(attrname, "is neither numbers nor text", err)
        end select
    contains
        subroutine define_as(attrtype, bytes)
            integer(4) :: attrtype
            character(*) :: bytes
            external adios_define_attribute_byvalue

            call adios_define_attribute_byvalue(group_id, attrname, path, attrtype, nelems, bytes, err)
        end subroutine
    end subroutine
end module
