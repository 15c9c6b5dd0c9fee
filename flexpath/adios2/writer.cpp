/* The engine of a stream that is opened to write. */
#include "flexpath/adios2/attributes.h"
#include "flexpath/adios2/stream.h"

#include <algorithm>
#include <cairn/monitor.h>
#include <condition_variable>
#include <cstring>
#include <utility>

namespace cairn
{
namespace
{

/* A variable's selection, as a channel's block. */
struct Block {
    Block(const core::VariableBase &variable, bool reversed);
    Block(const Block &) = delete;

    Extent shape, start, count, memory_shape, memory_start;
    cairn_array array{};
};

Block::Block(const core::VariableBase &variable, bool reversed)
{
    shape.set(variable.m_Shape, reversed);
    start.set(variable.m_Start, reversed);
    count.set(variable.m_Count, reversed);
    memory_shape.set(variable.m_MemoryCount, reversed);
    memory_start.set(variable.m_MemoryStart, reversed);
    array.kind = kind_of(variable.m_Type);
    array.ndims = count.size;
    array.count = count.data();
    array.memory = {memory_shape.data(), memory_start.data(), false};
    array.joined = variable.m_ShapeID == ShapeID::JoinedArray;
    for (const Extent *other : {&shape, &start, &memory_shape, &memory_start}) {
        if (other->size && other->size != count.size)
            refuse("the shape and selections of " + quoted(variable.m_Name) +
                   " differ in their number of dimensions");
    }
    if (array.joined && shape.at[0] != adios2::JoinedDim)
        refuse(
            "the array " + quoted(variable.m_Name) +
            " can be joined only along its slowest dimension: the first, or in Fortran the last");
    if (variable.m_ShapeID != ShapeID::GlobalArray)
        return;
    /* ADIOS2 does not mind where an empty block lies. */
    if (std::count(count.at, count.at + count.size, 0)) {
        for (size_t i = 0; i < count.size; i++) {
            count.at[i] = std::min(count.at[i], shape.at[i]);
            start.at[i] = std::min(start.at[i], shape.at[i] - count.at[i]);
        }
    }
    array.shape = shape.data();
    array.start = start.data();
}

/* Counts the readers that have joined. */
struct Arrivals {
    static void note(cairn_subscriber_change change, const cairn_subscriber_status *subscriber,
                     void *arg)
    {
        auto *self = static_cast<Arrivals *>(arg);
        std::lock_guard held(self->lock);

        self->count += change == CAIRN_JOINED && strcmp(subscriber->flow, "look") != 0;
        self->changed.notify_one();
    }

    std::mutex lock;
    std::condition_variable changed;
    unsigned count = 0;
};

class Writer final : public Stream
{
  public:
    Writer(const Opening &opening, Comm comm);
    ~Writer() override
    {
        abandon_if_open();
    }

    void await_readers();
    adios2::StepStatus BeginStep(adios2::StepMode, float) override;
    void EndStep() override;
    void DoClose(int) override;
    void abandon(bool failed) noexcept override;

    /* Every Put copies at once, which ADIOS2 allows of a deferred one too. */
    void PerformPuts() override
    {
    }
    void Flush(int) override
    {
    }

#define DECLARE(T)                                                                                 \
    void DoPutSync(core::Variable<T> &variable, const T *data) override                            \
    {                                                                                              \
        put(variable, data);                                                                       \
    }                                                                                              \
    void DoPutDeferred(core::Variable<T> &variable, const T *data) override                        \
    {                                                                                              \
        put(variable, data);                                                                       \
    }
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE

    /* A span's position is its address. */
    // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DECLARE(T, LABEL)                                                                          \
    void DoPut(core::Variable<T> &variable, core::Span<T> &span, bool fills, const T &value)       \
        override                                                                                   \
    {                                                                                              \
        lend(variable, span, fills, value);                                                        \
    }                                                                                              \
    std::add_pointer_t<T> DoBufferData_##LABEL(int, size_t position, size_t) noexcept override     \
    {                                                                                              \
        return reinterpret_cast<std::add_pointer_t<T>>(position);                                  \
    }
    ADIOS2_FOREACH_PRIMITVE_STDTYPE_2ARGS(DECLARE)
#undef DECLARE
    // NOLINTEND(bugprone-macro-parentheses)

  private:
    /* A rank has one value of a name in a step, which is the last that it put. */
    struct Scalar {
        cairn_kind kind;
        bool local;
        std::string bytes;
    };

    void start_put(const core::VariableBase &variable);
    void put(const core::VariableBase &variable, const void *data);
    void put_scalar(const char *name, const Scalar &scalar);
    template <class T>
    void lend(core::Variable<T> &variable, core::Span<T> &span, bool fills, const T &value);

    cairn_publisher *out = nullptr;
    std::map<std::string, Scalar> scalars;
    Attributes attributes;
    Traits traits;
};

Writer::Writer(const Opening &opening, Comm comm) : Stream(opening, std::move(comm))
{
    check(cairn_publish(channel.c_str(), &group, options.settings_text().c_str(), &out));
    step = cairn_publisher_step(out);
    mark_open();
}

void Writer::await_readers()
{
    unsigned wanted = options.awaited_readers;
    cairn_status status = CAIRN_OK;
    Arrivals arrivals;
    auto all_came = [&] { return arrivals.count >= wanted; };

    if (wanted == 0)
        return;
    if (group.rank == 0)
        status = cairn_watch_subscribers(out, Arrivals::note, &arrivals);
    if (group.rank == 0 && status == CAIRN_OK) {
        std::unique_lock held(arrivals.lock);

        if (!arrivals.changed.wait_for(held, PATIENCE, all_came))
            say("the writer of channel " + quoted(channel) + " is waiting for readers: " +
                std::to_string(arrivals.count) + " of " + std::to_string(wanted) +
                " have come. With RendezvousReaderCount=0 it would not wait");
        arrivals.changed.wait(held, all_came);
        held.unlock();
        status = cairn_watch_subscribers(out, nullptr, nullptr);
    }
    if (greatest_of_ranks(status) != CAIRN_OK)
        fail("rank 0 could not wait for the readers of channel " + quoted(channel));
}

/* As in SST, a writer's timeout is not used: programs give 0, and do not look at the answer. */
adios2::StepStatus Writer::BeginStep(adios2::StepMode, float)
{
    need_step(false, "BeginStep");
    check(cairn_begin_step(out, CAIRN_WAIT));
    step = cairn_publisher_step(out);
    steps_seen++;
    m_BetweenStepPairs = true;
    return adios2::StepStatus::OK;
}

void Writer::start_put(const core::VariableBase &variable)
{
    bool is_local_text =
        variable.m_Type == DataType::String && variable.m_ShapeID == ShapeID::LocalValue;

    need_step(true, "Put");
    traits.put(out, variable.m_Name,
               variable.m_Type == DataType::Char ? DIALECT_CHAR
               : is_local_text                   ? DIALECT_LOCAL_TEXT
                                                 : DIALECT_PLAIN);
}

void Writer::put(const core::VariableBase &variable, const void *data)
{
    const std::string &name = variable.m_Name;
    bool local = variable.m_ShapeID == ShapeID::LocalValue;

    start_put(variable);
    if (variable.m_Type == DataType::String) {
        scalars[name] = {CAIRN_STRING, local,
                         whole_text(name, *static_cast<const std::string *>(data))};
    } else if (local || variable.m_ShapeID == ShapeID::GlobalValue) {
        scalars[name] = {kind_of(variable.m_Type), local,
                         std::string(static_cast<const char *>(data), variable.m_ElementSize)};
    } else {
        Block block(variable, reversed);

        check(cairn_put_array(out, name.c_str(), &block.array, data));
    }
}

void Writer::put_scalar(const char *name, const Scalar &scalar)
{
    const char *value = scalar.bytes.c_str();

    if (scalar.local && scalar.kind != CAIRN_STRING) {
        const size_t one = 1;
        cairn_array element{scalar.kind, nullptr, 1, nullptr, nullptr, &one, true, {}};

        check(cairn_put_array(out, name, &element, value));
        return;
    }
    check(scalar.kind == CAIRN_STRING ? cairn_put_string(out, name, value)
                                      : cairn_put_value(out, name, scalar.kind, value));
    if (group.size > 1)
        check(dialect_put_block_of_scalar(out, name, scalar.kind, value));
}

template <class T>
void Writer::lend(core::Variable<T> &variable, core::Span<T> &span, bool fills, const T &value)
{
    auto &spans = variable.m_BlocksSpan;
    /* ADIOS2 files each new span under 0, unless one is there. Moving its node keeps its address.
     */
    auto node = spans.extract(0);
    void *memory = nullptr;

    start_put(variable);
    if (variable.m_SingleValue)
        refuse("a span is for an array, and " + quoted(variable.m_Name) + " is a single value");

    Block block(variable, reversed);

    block.array.memory = {};
    check(cairn_borrow_array(out, variable.m_Name.c_str(), &block.array, &memory));
    if (fills)
        std::fill_n(static_cast<T *>(memory), span.m_Size, value);
    span.m_Engine = this;
    span.m_PayloadPosition = reinterpret_cast<size_t>(memory);
    span.m_MinMaxMetadataPositions = {reinterpret_cast<size_t>(this), steps_seen};
    for (auto at = spans.begin(); at != spans.end();) {
        auto [engine, lent_in] = at->second.m_MinMaxMetadataPositions;

        at = engine == reinterpret_cast<size_t>(this) && lent_in != steps_seen ? spans.erase(at)
                                                                               : std::next(at);
    }
    node.key() = spans.empty() ? 1 : spans.rbegin()->first + 1;
    spans.insert(std::move(node));
}

void Writer::EndStep()
{
    need_step(true, "EndStep");
#ifdef ADIOS2_HAVE_DERIVED_VARIABLE
    if (!m_IO.m_VariablesDerived.empty())
        refuse("derived variables are not supported, and IO " + quoted(m_IO.m_Name) + " has one");
#endif
    for (const auto &[name, scalar] : std::exchange(scalars, {}))
        put_scalar(name.c_str(), scalar);
    attributes.put_all(m_IO, out, traits);
    m_BetweenStepPairs = false;
    check(cairn_end_step(out));
}

void Writer::DoClose(int)
{
    if (m_BetweenStepPairs)
        EndStep();
    m_IsOpen = false;
    check(cairn_publisher_close(std::exchange(out, nullptr)));
}

void Writer::abandon(bool failed) noexcept
{
    cairn_publisher *last = std::exchange(out, nullptr);

    if (std::exchange(m_BetweenStepPairs, false))
        cairn_cancel_step(last);
    if (failed ? cairn_publisher_abort(last, "the program failed before it closed the stream")
               : cairn_publisher_close(last))
        say(cairn_last_error());
}

} // namespace

std::shared_ptr<Stream> open_writer(const Opening &opening, Comm comm)
{
    auto writer = std::make_shared<Writer>(opening, std::move(comm));

    writer->await_readers();
    return writer;
}

} // namespace cairn
