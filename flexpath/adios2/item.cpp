#include "flexpath/adios2/item.h"

#include <algorithm>
#include <cstring>

namespace cairn
{
namespace
{

/* NaNs are passed over. Texts and complex numbers have no extremes. */
void widen(adios2::MinMaxStruct &extremes, DataType type, const void *data, size_t count)
{
    with_type(type, [&](auto sample) {
        using T = decltype(sample);

        if constexpr (std::is_arithmetic_v<T>) {
            T least, most;

            memcpy(&least, &extremes.MinUnion, sizeof least);
            memcpy(&most, &extremes.MaxUnion, sizeof most);
            for (size_t i = 0; i < count; i++) {
                memcpy(&sample, static_cast<const T *>(data) + i, sizeof sample);
                least = std::min(least, sample);
                most = std::max(most, sample);
            }
            memcpy(&extremes.MinUnion, &least, sizeof least);
            memcpy(&extremes.MaxUnion, &most, sizeof most);
        }
    });
}

} // namespace

void clear_extremes(adios2::MinMaxStruct &extremes, DataType type)
{
    extremes = {};
    with_type(type, [&](auto sample) {
        using T = decltype(sample);

        if constexpr (std::is_arithmetic_v<T>) {
            T least = std::numeric_limits<T>::max(), most = std::numeric_limits<T>::lowest();

            memcpy(&extremes.MinUnion, &least, sizeof least);
            memcpy(&extremes.MaxUnion, &most, sizeof most);
        }
    });
}

void Item::renew(cairn_subscriber *subscriber, const cairn_variable &found, dialect_trait trait,
                 bool reverse)
{
    in = subscriber;
    described = found;
    type = type_of(found.kind, trait);
    reversed = reverse;
    is_local_text = found.kind == CAIRN_STRING && trait == DIALECT_LOCAL_TEXT;
    measured = false;
    blocks.clear();
    shape.assign(found.shape, found.shape + (found.form == CAIRN_GLOBAL_ARRAY ? found.ndims : 0));
    if (reversed)
        std::reverse(shape.begin(), shape.end());
    if (is_local_text) {
        cairn_variable each;

        shape = {dialect_inquire_blocks_of_scalar(in, found.name, &each) ? 1 : each.block_count};
    }
}

Dims Item::in_order(const size_t *dims) const
{
    Dims result(dims, dims + described.ndims);

    if (reversed)
        std::reverse(result.begin(), result.end());
    return result;
}

void Item::show(core::VariableBase &variable)
{
    bool is_local = described.form == CAIRN_RANK_ARRAY;

    variable.m_ShapeID = is_local        ? ShapeID::LocalArray
                         : shape.empty() ? ShapeID::GlobalValue
                                         : ShapeID::GlobalArray;
    variable.m_SingleValue = variable.m_ShapeID == ShapeID::GlobalValue;
    variable.m_Shape = variable.m_Count = shape;
    variable.m_Start.assign(shape.size(), 0);
    variable.m_MemoryStart.clear();
    variable.m_MemoryCount.clear();
    variable.m_SelectionType = adios2::SelectionType::BoundingBox;
    variable.m_BlockID = variable.m_StepsStart = 0;
    variable.m_StepsCount = variable.m_AvailableStepsCount = 1;
    if (is_local) {
        cairn_block first;

        check(cairn_inquire_block(in, described.name, 0, &first));
        variable.m_Count = in_order(first.count);
    }
}

void Item::list_scalars()
{
    cairn_variable each;

    if (dialect_inquire_blocks_of_scalar(in, described.name, &each) != CAIRN_OK) {
        const auto *value = static_cast<const char *>(described.value);
        size_t size = type == DataType::String ? strlen(value) : cairn_kind_size(described.kind);

        blocks.push_back({0, {0}, {1}, {}, std::string(value, size), nullptr});
        return;
    }

    size_t size = cairn_kind_size(each.kind);
    std::string all(each.shape[0] * size, '\0');

    check(cairn_get(in, each.name, each.kind, 1, nullptr, nullptr, all.data()));
    for (size_t i = 0; i < each.block_count; i++) {
        cairn_block block;

        check(cairn_inquire_block(in, each.name, i, &block));
        std::string value = all.substr(block.start[0] * size, block.elements * size);

        blocks.push_back({block.rank, {i}, {1}, {}, std::move(value), nullptr});
    }
}

void Item::list_blocks()
{
    if (!blocks.empty())
        return;
    if (!is_array())
        list_scalars();
    for (size_t i = 0; i < described.block_count; i++) {
        cairn_block block;

        check(cairn_inquire_block(in, described.name, i, &block));
        blocks.push_back({block.rank, in_order(block.start), in_order(block.count), {}, {}, {}});
    }
    for (Block &block : blocks) {
        clear_extremes(block.extremes, type);
        if (is_array())
            continue;
        widen(block.extremes, type, block.value.data(), 1);
        /* ADIOS2's C binding copies as much as its largest type. */
        block.value.resize(std::max(block.value.size(), 2 * sizeof(long double)));
        block.text = block.value.c_str();
    }
}

void Item::measure_blocks()
{
    bool is_complex = type == DataType::FloatComplex || type == DataType::DoubleComplex;

    for (size_t i = 0; !measured && !is_complex && i < described.block_count; i++) {
        size_t elements = adios2::GetTotalSize(blocks[i].count);
        cairn_view *view = nullptr;

        if (elements == 0)
            continue;
        check(cairn_view_block(in, described.name, described.kind, i, &view));
        widen(blocks[i].extremes, type, cairn_view_data(view), elements);
        cairn_view_release(view);
    }
    measured = true;
}

adios2::MinVarInfo *Item::blocks_info(size_t step, bool with_extremes)
{
    list_blocks();
    if (with_extremes)
        measure_blocks();

    int ndims = is_local_text ? 1 : static_cast<int>(described.ndims);
    auto info = std::make_unique<adios2::MinVarInfo>(ndims, shape.empty() ? nullptr : shape.data());

    info->Step = step;
    info->WasLocalValue = false;
    info->IsValue = !is_array();
    for (Block &block : blocks) {
        void *value = type == DataType::String ? static_cast<void *>(&block.text) : &block.value[0];

        info->BlocksInfo.push_back({block.rank, info->BlocksInfo.size(),
                                    shape.empty() ? nullptr : block.start.data(),
                                    ndims ? block.count.data() : nullptr, block.extremes, value});
    }
    return info.release();
}

void Item::find_extremes(adios2::MinMaxStruct &extremes)
{
    list_blocks();
    measure_blocks();
    with_type(type, [&](auto sample) {
        using T = decltype(sample);

        if constexpr (std::is_arithmetic_v<T>) {
            for (const Block &block : blocks) {
                T both[2];

                memcpy(&both[0], &block.extremes.MinUnion, sizeof(T));
                memcpy(&both[1], &block.extremes.MaxUnion, sizeof(T));
                widen(extremes, type, both, both[0] <= both[1] ? 2 : 0);
            }
        }
    });
}

void Item::get_scalars(const Request &request)
{
    bool is_range = is_local_text && !request.in_block;
    size_t first = request.in_block ? request.block : 0, count = is_range ? shape[0] : 1;
    auto deliver = [&](size_t i, const void *value) {
        if (type == DataType::String)
            static_cast<std::string *>(request.data)[i] = static_cast<const char *>(value);
        else
            memcpy(request.data, value, cairn_kind_size(described.kind));
    };

    if (is_range && request.count.size) {
        first = request.start.size ? request.start.at[0] : 0;
        count = request.count.at[0];
    }
    if (first == 0 && count == 1) {
        deliver(0, described.value);
        return;
    }
    list_blocks();
    if (first > blocks.size() || count > blocks.size() - first)
        refuse("the selection is outside the " + std::to_string(blocks.size()) + " values of " +
               quoted(described.name));
    for (size_t i = 0; i < count; i++)
        deliver(i, blocks[first + i].text);
}

/* ADIOS2 leaves alone what no block covers, where a channel would refuse. */
void Item::get_around_holes(const cairn_selection &whole, void *data) const
{
    size_t start[CAIRN_MAX_DIMS], count[CAIRN_MAX_DIMS], place[CAIRN_MAX_DIMS];
    const size_t *extent = whole.count ? whole.count : described.shape;
    cairn_selection part = whole;

    part.start = start;
    part.count = count;
    part.memory = {whole.memory.shape ? whole.memory.shape : extent, place, false};
    for (size_t i = 0; i < described.block_count; i++) {
        cairn_block block;
        bool meets = true;

        check(cairn_inquire_block(in, described.name, i, &block));
        for (size_t d = 0; meets && d < whole.ndims; d++) {
            size_t from = whole.start ? whole.start[d] : 0;
            size_t end = std::min(from + extent[d], block.start[d] + block.count[d]);

            start[d] = std::max(from, block.start[d]);
            meets = start[d] < end;
            count[d] = end - start[d];
            place[d] = (whole.memory.start ? whole.memory.start[d] : 0) + start[d] - from;
        }
        if (meets)
            check(cairn_get_selection(in, described.name, &part, data));
    }
}

void Item::get(const Request &request)
{
    static const size_t zeros[CAIRN_MAX_DIMS] = {};
    cairn_selection selection{};

    if (!is_array())
        return get_scalars(request);
    for (const Extent *given :
         {&request.start, &request.count, &request.memory_start, &request.memory_shape}) {
        if (given->size && given->size != described.ndims)
            refuse(quoted(described.name) + " has " + std::to_string(described.ndims) +
                   " dimensions, and a selection of it has " + std::to_string(given->size));
    }
    /* An empty selection may lie anywhere. */
    if (std::count(request.count.at, request.count.at + request.count.size, 0))
        return;
    selection.kind = described.kind;
    selection.ndims = described.ndims;
    selection.count = request.count.data();
    if (selection.count)
        selection.start = request.start.size ? request.start.at : zeros;
    selection.in_block = request.in_block || described.form == CAIRN_RANK_ARRAY;
    selection.block = request.block;
    selection.memory = {request.memory_shape.data(), request.memory_start.data(), false};

    cairn_status status = cairn_get_selection(in, described.name, &selection, request.data);

    if (status == CAIRN_NOT_FOUND && !selection.in_block)
        get_around_holes(selection, request.data);
    else
        check(status);
}

} // namespace cairn
