! Two ranks write a file through the Fortran binding, and read it back.
! It runs on a communicator that orders them backwards, which shows that the one given is used.

! As programs do that use no module.
subroutine write_without_module(fd, id, comm_rank)
    implicit none
    integer(8) :: fd, id
    integer :: comm_rank, err

    call adios_write(fd, "bare  ", "no module   ", err)
    if (err /= 0) error stop "a string without the module"
    call adios_write_byid(fd, id, comm_rank, err)
    if (err /= 0) error stop "a number without the module"
end subroutine

program binding
    use adios_write_mod
    use adios_read_mod
    use mpi
    implicit none
    character(30), parameter :: file = "binding.bp"
    integer :: comm, rank, err
    integer(8) :: fp

    call MPI_Init(err)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, err)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, comm, err)
    call MPI_Comm_rank(comm, rank, err)

    call write_file
    call adios_read_init_method(ADIOS_READ_METHOD_BP, comm, "", err)
    call adios_read_open_file(fp, file, ADIOS_READ_METHOD_BP, comm, err)
    call check(.true., "opening")
    call inquire_contents
    call read_selections
    call read_strings
    call read_attributes
    call read_statistics
    call adios_read_close(fp, err)
    call read_steps
    call make_mistakes
    call adios_read_finalize_method(ADIOS_READ_METHOD_BP, err)
    call MPI_Finalize(err)
contains
    subroutine check(holds, what, expected_err)
        logical :: holds
        character(*) :: what
        integer, optional :: expected_err

        if (present(expected_err)) err = err - expected_err
        if (.not. holds .or. err /= 0) error stop "wrong: " // what
    end subroutine

    ! The whole array is 3 by 4, and each rank has two of its columns.
    function field(step)
        integer :: step, i, j
        real(8) :: field(3, 4)

        field = reshape([((100 * step + 10 * j + i, i = 1, 3), j = 1, 4)], [3, 4])
    end function

    subroutine write_file
        integer(8) :: group, fd, id, rank_id, words_id
        real(8) :: with_halo(0:4, 4)
        integer :: step

        err = 0
        call check(.not. adios_is_initialized(), "being uninitialized")
        call adios_init_noxml(comm, err)
        call check(adios_is_initialized(), "being initialized")
        call adios_declare_group(group, "group ", "", ADIOS_STAT_FULL, err)
        call adios_select_method(group, "MPI ", " ", "", err)
        call adios_define_var(group, "rank", "", adios_integer, "", "", "", rank_id)
        call adios_define_var(group, "first", "", adios_integer, "", "", "", id)
        call adios_define_var(group, "field ", " ", adios_double, "3,2 ", "3,4", "0,first", id)
        call adios_define_var(group, "words", "", adios_string, "", "", "", words_id)
        call adios_define_var(group, "bare", "", adios_string, "", "", "", id)
        call adios_define_var(group, "z", "", adios_complex, "", "", "", id)
        call define_attributes(group)

        do step = 0, 1
            with_halo = -1
            with_halo(1:3, :) = field(step)
            call adios_open(fd, "group", file, merge("w", "a", step == 0), comm, err)
            call write_without_module(fd, rank_id, rank)
            call adios_write(fd, "first", 2 * rank, err)
            call adios_write(fd=fd, varname="field", data=with_halo(1:3, 2 * rank + 1:2 * rank + 2), err=err)
            call adios_write_byid(fd, words_id, " two words    ", err)
            call adios_write(fd, "z", (1.5, -2.0), err)
            call adios_close(fd, err)
            call check(.true., "writing")
        end do
        call adios_finalize(rank, err)
    end subroutine

    subroutine define_attributes(group)
        integer(8) :: group
        integer(2) :: shorts(5) = [1_2, 2_2, 3_2, 4_2, 5_2]

        call adios_define_attribute(group, "parsed", "", adios_integer, "42  ", "", err)
        call adios_define_attribute_byvalue(group, "real", "", 1, 2.5d0, err)
        call adios_define_attribute_byvalue(group, "odd", "", 3, shorts(::2), err)
        call adios_define_attribute_byvalue(group, "tail", "", 2, shorts(4), err)
        call adios_define_attribute_byvalue(group, "text", "", 1, "metres  ", err)
        call adios_define_attribute_byvalue(group, "texts", "", 2, ["one  ", "three"], err)
        call check(.true., "defining attributes")
        call adios_define_attribute_byvalue(group, "short", "", 6, shorts, err)
        call check(.true., "too few values", -71)
    end subroutine

    subroutine inquire_contents
        character(8) :: names(6)
        integer :: variables, attributes, first, last, vartype, steps, ndim
        integer(8) :: dims(2)

        call adios_inq_file(fp, variables, attributes, first, last, err)
        call check(variables == 6 .and. attributes == 6 .and. first == 0 .and. last == 1, "counts")
        call adios_inq_varnames(fp, names, err)
        call check(any(names == "field") .and. any(names == "z"), "variables' names")
        call adios_inq_attrnames(fp, names, err)
        call check(any(names == "parsed"), "attributes' names")
        call adios_inq_ngroups(fp, variables, err)
        call adios_inq_groupnames(fp, names, err)
        call check(variables == 1 .and. names(1) == "group", "groups")
        call adios_inq_var(fp, "field  ", vartype, steps, ndim, dims, err)
        call check(vartype == adios_double .and. steps == 2 .and. ndim == 2 .and. all(dims == [3, 4]), "shape")
    end subroutine

    subroutine read_selections
        integer(8) :: box, points, block, start(2), count(2), back(2)
        real(8) :: boxed(2, 3, 2), picked(2), whole(3, 4, 0:1), one_block(3, 2)
        integer :: writer
        complex :: z

        whole = reshape([field(0), field(1)], shape(whole))
        call adios_selection_boundingbox(box, 2, [1_8, 0_8], [2_8, 3_8])
        call adios_selection_points(points, 2, 2_8, [2_8, 3_8, 0_8, 1_8])
        call adios_selection_writeblock(block, 1)
        call adios_selection_get_boundingbox(box, start, count)
        call adios_selection_get_points(points, back, 1_8, 1_8)
        call check(all([start, count, back] == [1, 0, 2, 3, 0, 1]), "describing selections")

        call adios_schedule_read(fp, box, "field", 0, 2, boxed, err)
        call adios_schedule_read(fp, points, "field", 1, 1, picked(1), err)
        call adios_schedule_read(fp, block, "field", 0, 1, one_block, err)
        call adios_schedule_read(fp, block, "rank", 0, 1, writer, err)
        call adios_selection_delete(box)
        call adios_selection_delete(points)
        call adios_selection_delete(block)
        call adios_perform_reads(fp, err)
        call check(all(boxed == whole(2:3, 1:3, :)), "a box")
        call check(all(picked == [143, 121]), "points")
        call check(all(one_block == whole(:, 3:4, 0)) .and. writer == 1, "a block")
        call adios_get_scalar(fp, "z", z, err)
        call check(z == (1.5, -2.0), "a scalar")
    end subroutine

    subroutine read_strings
        character(20) :: long, scheduled, short

        long = repeat("x", len(long))
        scheduled = long
        short = long
        call adios_get_scalar(fp, "bare", long, err)
        call check(long == "no module" // char(0), "a string")
        call adios_get_scalar(fp, "bare", short(1:2), err)
        call adios_schedule_read(fp, 0_8, "words", 1, 1, scheduled, err)
        call adios_schedule_read(fp, 0_8, "words", 1, 1, short(5:8), err)
        call adios_perform_reads(fp, err)
        call check(scheduled == " two words" // char(0), "a scheduled string")
        call check(short == "noxx two" // repeat("x", 12), "strings that are cut")
    end subroutine

    subroutine read_attributes
        character(10) :: text
        integer(2) :: shorts(5)
        integer :: number, attrtype, bytes
        real(8) :: real

        call adios_get_attr(fp, "parsed", number, err)
        call adios_get_attr(fp, "real", real, err)
        call adios_get_attr(fp, "odd", shorts, err)
        call adios_get_attr(fp, "tail", shorts(4), err)
        call adios_get_attr(fp, "text", text, err)
        call check(number == 42 .and. real == 2.5 .and. all(shorts == [1, 3, 5, 4, 5]), "attributes")
        call check(text == "metres" // char(0), "a string attribute")
        call adios_inq_attr(fp, "odd", attrtype, bytes, err)
        call check(attrtype == adios_short .and. bytes == 6, "an attribute's type")
        call adios_inq_attr(fp, "texts", attrtype, bytes, err)
        call check(attrtype == 12 .and. bytes == 16, "an array of strings")
        call adios_get_attr(fp, "texts", text, err)
        call check(.true., "reading an array of strings", err_operation_not_supported)
    end subroutine

    subroutine read_statistics
        real(8) :: value, least, most, mean, deviation, mins(2), maxs(2), means(2), deviations(2)

        call adios_get_statistics(fp, "field", value, least, most, mean, deviation, mins, maxs, means, &
                                  deviations, err)
        call check(all([least, most, mins, maxs] == [11, 143, 11, 111, 43, 143]), "extremes")
        call check(all(abs([mean, means] - [77, 27, 127]) < 1e-9), "means")
    end subroutine

    subroutine read_steps
        real(8) :: whole(3, 4)
        integer :: step

        call adios_read_open(fp, file, ADIOS_READ_METHOD_BP, comm, ADIOS_LOCKMODE_ALL, 30.0, err)
        do step = 0, 1
            call adios_schedule_read(fp, 0_8, "field", 0, 1, whole, err)
            call adios_perform_reads(fp, err)
            call adios_release_step(fp, err)
            call check(all(whole == field(step)), "a step")
            call adios_advance_step(fp, 0, -1.0, err)
        end do
        call check(.true., "the end", err_end_of_stream)
    end subroutine

    subroutine make_mistakes
        character(200) :: message
        integer(8) :: sel
        real(8) :: whole(3, 4)
        integer :: n

        call adios_selection_boundingbox(sel, -1, [0_8], [1_8])
        call adios_schedule_read(fp, sel, "field", 0, 1, whole, err)
        call check(.true., "a selection that could not be made", -404)
        call adios_selection_delete(sel)
        call adios_read_close(fp, err)

        call adios_read_open_file(fp, "absent.bp", ADIOS_READ_METHOD_BP, comm, err)
        call adios_errmsg(message)
        call check(index(message, "absent.bp") > 0 .and. index(message, char(0)) == 0, "a message", &
                   err_file_open_error)
        call adios_inq_file(fp, n, n, n, n, err)
        call check(n == 0, "a file that is not open", err_invalid_file_pointer)
    end subroutine
end program
