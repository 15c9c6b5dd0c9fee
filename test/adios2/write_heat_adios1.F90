! As write_heat.F90, but through ADIOS 1, with the include that cairn-gpp makes of heat_adios1.xml.
program write_heat
    use adios_write_mod
    use mpi
    implicit none
    integer(8) :: adios_handle, adios_groupsize, adios_totalsize
    real(8) :: column(3, 1)
    character(20) :: note
    integer :: rank, step, i, adios_err

    call MPI_Init(adios_err)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, adios_err)
    call adios_init("heat_adios1.xml", MPI_COMM_WORLD, adios_err)
    do step = 0, 1
        column(:, 1) = [(10*step + 3*rank + i, i=0, 2)]
        write (note, "(a, i0)") "step ", step
        call adios_open(adios_handle, "heat", "heat", "w", MPI_COMM_WORLD, adios_err)
#include "gwrite_heat.fh"
        call adios_close(adios_handle, adios_err)
        if (adios_err /= 0) error stop
    end do
    call adios_finalize(rank, adios_err)
    call MPI_Finalize(adios_err)
end program
