#include "flexpath/hdf5/members.h"

#include "cm/base/array.h"
#include "ffs/grid.h"

#include <string.h>

enum {
    TILE = 512 /* elements that stay in cache while each of their members is moved */
};

typedef struct move {
    size_t to, from, size;
} move;

typedef CM_ARRAY(move) plan;

static bool add_moves(plan *moves, hid_t to, hid_t from, move at)
{
    if (H5Tequal(to, from) > 0)
        return CM_PUSH(moves, (move){at.to, at.from, H5Tget_size(to)}) == CAIRN_OK;

    bool alike = H5Tget_class(to) == H5T_COMPOUND && H5Tget_class(from) == H5T_COMPOUND &&
                 H5Tget_nmembers(to) == H5Tget_nmembers(from);

    for (unsigned i = 0; alike && i < (unsigned)H5Tget_nmembers(to); i++) {
        char *names[] = {H5Tget_member_name(to, i), H5Tget_member_name(from, i)};
        hid_t types[] = {H5Tget_member_type(to, i), H5Tget_member_type(from, i)};
        move inner = {.to = at.to + H5Tget_member_offset(to, i),
                      .from = at.from + H5Tget_member_offset(from, i)};

        alike = names[0] && names[1] && strcmp(names[0], names[1]) == 0 &&
                add_moves(moves, types[0], types[1], inner);
        for (size_t k = 0; k < 2; k++) {
            H5free_memory(names[k]);
            vol_close(types[k]);
        }
    }
    return alike;
}

bool vol_members_move(hid_t to_type, void *to, hid_t from_type, const void *from, size_t count)
{
    size_t to_size = H5Tget_size(to_type), from_size = H5Tget_size(from_type);
    plan moves = {0};
    bool alike = add_moves(&moves, to_type, from_type, (move){0});

    for (size_t done = 0; alike && done < count; done += TILE) {
        size_t some = CM_MIN(count - done, (size_t)TILE);

        for (const move *one = moves.at; one < moves.at + moves.count; one++) {
            ffs_grid grid;

            ffs_grid_between(&grid, 1, &some, &to_size, &from_size);
            ffs_grid_copy((char *)to + done * to_size + one->to,
                          (const char *)from + done * from_size + one->from, &grid, one->size);
        }
    }
    free(moves.at);
    return alike;
}
