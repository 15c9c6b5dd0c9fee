/* A variable of a reader's current step: its blocks, their extremes, and its data. */
#ifndef FLEXPATH_ADIOS2_ITEM_H
#define FLEXPATH_ADIOS2_ITEM_H

#include "flexpath/adios2/stream.h"

namespace cairn
{

/* What a Get asks for. Without a `count` it is all of the block, or else of the variable. */
struct Request {
    bool in_block;
    size_t block;
    Extent start, count, memory_start, memory_shape;
    void *data;
};

/* The least is then greater than the most, which is how ADIOS2 says that there are none. */
void clear_extremes(adios2::MinMaxStruct &extremes, DataType type);

class Item
{
  public:
    /* Takes what a new step says of it, which lasts until that is finished. */
    void renew(cairn_subscriber *subscriber, const cairn_variable &found, dialect_trait trait,
               bool reverse);
    /* Gives ADIOS2's variable our shape, with all of it selected. */
    void show(core::VariableBase &variable);

    void get(const Request &request);
    /* Writers compute no extremes, so `with_extremes` reads every block, once in a step. */
    adios2::MinVarInfo *blocks_info(size_t step, bool with_extremes);
    void find_extremes(adios2::MinMaxStruct &extremes);

    bool is_array() const
    {
        return described.form != CAIRN_VALUE;
    }

    cairn_variable described{};
    DataType type = DataType::None;
    size_t seen_in = 0; /* the reader's count of steps, when it last had this */

  private:
    struct Block {
        int rank;
        Dims start, count; /* in the program's order */
        adios2::MinMaxStruct extremes;
        std::string value; /* a scalar's */
        const char *text;  /* `value` again, since ADIOS2 wants a pointer to one */
    };

    Dims in_order(const size_t *dims) const;
    void list_blocks();
    void list_scalars();
    void measure_blocks();
    void get_scalars(const Request &request);
    void get_around_holes(const cairn_selection &whole, void *data) const;

    cairn_subscriber *in = nullptr;
    bool reversed = false, is_local_text = false, measured = false;
    Dims shape;
    std::vector<Block> blocks; /* empty until they are needed */
};

} // namespace cairn
#endif
