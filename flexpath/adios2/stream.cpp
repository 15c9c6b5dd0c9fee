#include "flexpath/adios2/stream.h"

#include <algorithm>
#include <mutex>
#include <unistd.h>

namespace cairn
{
namespace
{

using Datatype = adios2::helper::CommImpl::Datatype;

struct Streams {
    std::mutex lock;
    std::vector<Stream *> open;
};

/* It is never freed, since a static ADIOS object may destroy its engines very late. */
Streams &streams()
{
    static auto *all = new Streams;

    return *all;
}

template <class Call> int status_of(const Call &call) noexcept
{
    try {
        call();
        return 0;
    } catch (const std::exception &error) {
        say(error.what());
        return 1;
    }
}

int gather_bytes(void *context, const void *mine, size_t size, void *all)
{
    return status_of([&] {
        static_cast<Comm *>(context)->m_Impl->Gather(mine, size, Datatype::UnsignedChar, all, size,
                                                     Datatype::UnsignedChar, 0, {});
    });
}

int broadcast_bytes(void *context, void *data, size_t size)
{
    return status_of([&] {
        static_cast<Comm *>(context)->m_Impl->Bcast(data, size, Datatype::UnsignedChar, 0, {});
    });
}

} // namespace

void Extent::set(const Dims &dims, bool reversed)
{
    if (dims.size() > CAIRN_MAX_DIMS)
        refuse("an array has at most " + std::to_string(CAIRN_MAX_DIMS) + " dimensions, and not " +
               std::to_string(dims.size()));
    size = dims.size();
    for (size_t i = 0; i < size; i++)
        at[i] = dims[reversed ? size - 1 - i : i];
}

Stream::Stream(const Opening &opening, Comm comm)
    : Engine("Cairn", opening.io, opening.name, opening.mode, std::move(comm)),
      options(opening.options),
      channel(options.channel_of(m_Name)), group{m_Comm.Rank(), m_Comm.Size(), gather_bytes,
                                                 broadcast_bytes, &m_Comm},
      reversed(m_IO.m_ArrayOrder == adios2::ArrayOrdering::ColumnMajor), owner(getpid())
{
    refuse_a_shared_channel();
}

void Stream::refuse_a_shared_channel() const
{
    std::lock_guard held(streams().lock);

    for (const Stream *other : streams().open) {
        if (&other->m_IO == &m_IO && other->m_IsOpen && other->channel == channel)
            refuse("IO " + quoted(m_IO.m_Name) + " has a stream on channel " + quoted(channel) +
                   " already; without the parameter `channel`, each stream has its own name");
    }
}

Stream::~Stream()
{
    std::lock_guard held(streams().lock);
    auto &open = streams().open;

    open.erase(std::remove(open.begin(), open.end(), this), open.end());
}

void Stream::abandon_all(int status, void *)
{
    std::lock_guard held(streams().lock);

    /* Readers go first, or a writer would wait for one in its own process. */
    for (bool readers : {true, false}) {
        for (Stream *stream : streams().open) {
            if (stream->owner == getpid() && stream->m_IsOpen &&
                (stream->m_OpenMode == adios2::Mode::Read) == readers) {
                stream->m_IsOpen = false;
                stream->abandon(status != 0);
            }
        }
    }
}

void Stream::mark_open()
{
    /* This comes after Cairn's libraries have set up, so it runs before they tidy up. */
    static const int registered = on_exit(abandon_all, nullptr);
    std::lock_guard held(streams().lock);

    (void)registered;
    streams().open.push_back(this);
    m_IsOpen = true;
}

void Stream::abandon_if_open() noexcept
{
    if (std::exchange(m_IsOpen, false) && owner == getpid())
        abandon(std::uncaught_exceptions() > 0);
}

size_t Stream::CurrentStep() const
{
    return step;
}

void refuse_random_access(const std::string &name)
{
    refuse("stream " + quoted(name) +
           " is read step by step, from BeginStep on; ReadRandomAccess is not supported");
}

size_t Stream::DoSteps() const
{
    if (m_OpenMode == adios2::Mode::Read && !has_asked_for_step)
        refuse_random_access(m_Name);
    return steps_seen;
}

void Stream::need_step(bool open, const char *call) const
{
    if (m_BetweenStepPairs != open)
        refuse(call + (" on stream " + quoted(m_Name)) +
               (open ? " must come between BeginStep and EndStep" : " must follow EndStep"));
}

int Stream::greatest_of_ranks(int mine) const
{
    int all = mine;

    if (group.size > 1)
        m_Comm.m_Impl->Allreduce(&mine, &all, 1, Datatype::Int, Comm::Op::Max, {});
    return all;
}

void Stream::broadcast(std::string &text) const
{
    size_t size = text.size();

    m_Comm.m_Impl->Bcast(&size, sizeof size, Datatype::UnsignedChar, 0, {});
    text.resize(size);
    m_Comm.m_Impl->Bcast(text.data(), size, Datatype::UnsignedChar, 0, {});
}

} // namespace cairn
