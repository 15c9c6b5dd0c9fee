! Each of two ranks writes a column of T(3, 2) in two steps. It neither closes nor finalizes ADIOS2.
program write_heat
    use adios2
    use mpi
    implicit none
    type(adios2_adios) :: adios
    type(adios2_io) :: io
    type(adios2_engine) :: engine
    type(adios2_variable) :: variable
    real(8) :: column(3, 1)
    integer :: rank, step, i, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call adios2_init(adios, "heat.xml", MPI_COMM_WORLD, error)
    call adios2_declare_io(io, adios, "heat", error)
    call adios2_define_variable(variable, io, "T", adios2_type_dp, 2, [3_8, 2_8], &
                                [0_8, int(rank, 8)], [3_8, 1_8], .true., error)
    call adios2_open(engine, io, "heat.bp", adios2_mode_write, error)
    do step = 0, 1
        column(:, 1) = [(10*step + 3*rank + i, i=0, 2)]
        call adios2_begin_step(engine, error)
        call adios2_put(engine, variable, column, error)
        call adios2_end_step(engine, error)
        if (error /= 0) error stop
    end do
    call MPI_Finalize(error)
end program
