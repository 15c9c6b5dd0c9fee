! The memory of numbers, as text. An array of assumed size is of length 0, which only a string minds.
function bytes_of(data) result(bytes)
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc, c_size_t
    type(*), dimension(..), target :: data
    character(:), pointer :: bytes

    block
        character(max(sizeof(data), 0_c_size_t)), pointer :: sized

        call c_f_pointer(c_loc(data), sized)
        bytes => sized
    end block
end function

! gfortran 12 gives type(*) the wrong size for most texts, so they have their own.
function text_of(data) result(bytes)
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc, c_size_t
    character(*), dimension(..), target :: data
    character(:), pointer :: bytes

    block
        character(len(data) * max(size(data, kind=c_size_t), 0_c_size_t)), pointer :: sized

        call c_f_pointer(c_loc(data), sized)
        bytes => sized
    end block
end function
