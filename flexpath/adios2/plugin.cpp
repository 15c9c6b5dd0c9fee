/* The two ways in from ADIOS2.
 *
 * Once this library is loaded, it stands in ADIOS2's table of engines, so that IO::Open gives it
 * each stream's name and communicator. If it is not preloaded, a process's first stream is what
 * loads it. That one comes through the plugin interface, which gives neither. */
#include "flexpath/adios2/stream.h"

#include <cstring>
#include <dlfcn.h>

namespace cairn
{
namespace
{

using adios2::Mode;
using adios2::plugin::PluginEngine;

/* Why internals.h does not describe this process's ADIOS2; or empty. */
std::string mismatch()
{
    const char *const *features;
    size_t count;
    bool derives = false;

    if (strcmp(adios2_version_str, MATCHED_VERSION) != 0)
        return std::string("this is ADIOS2 ") + adios2_version_str +
               ", and the plugin works only with " MATCHED_VERSION;
    adios2_available_features(&count, &features);
    for (size_t i = 0; i < count; i++) {
        if (strcasestr(features[i], "cuda") || strcasestr(features[i], "kokkos") ||
            strcasestr(features[i], "gpu"))
            return std::string("the plugin does not work with an ADIOS2 that has ") + features[i];
        derives |= strcasestr(features[i], "derived") != nullptr;
    }
#ifdef ADIOS2_HAVE_DERIVED_VARIABLE
    derives = !derives;
#endif
    return derives ? "the plugin was built for another ADIOS2; configure Cairn with this one" : "";
}

/* ADIOS2's public classes are each one pointer to the real thing. */
template <class Inner, class Handle> Inner &inside(const Handle &handle)
{
    Inner *inner;

    static_assert(sizeof handle == sizeof inner);
    memcpy(&inner, static_cast<const void *>(&handle), sizeof inner);
    return *inner;
}

std::shared_ptr<Stream> open_stream(const Opening &opening, Comm comm)
{
    return (opening.mode == Mode::Read ? open_reader : open_writer)(opening, std::move(comm));
}

bool is_whole_job(const core::IO &io)
{
    auto *is_started = reinterpret_cast<int (*)(int *)>(dlsym(RTLD_DEFAULT, "MPI_Initialized"));
    const Comm &comm = io.m_ADIOS->m_Comm;
    int started = 0;

    if (comm.IsMPI())
        return comm.World().Size() == 1;
    return !is_started || (is_started(&started) == 0 && !started);
}

/* The stream that loaded this library. When Open has returned, ADIOS2 lists it in its IO, with its
 * name and communicator. So it connects at its next call, unless both are certain already. */
class FirstStream final : public adios2::plugin::PluginEngineInterface
{
  public:
    FirstStream(adios2::IO handle, const std::string &name, Mode mode)
        : PluginEngineInterface(handle, name, mode), io(inside<core::IO>(handle)),
          options(io.m_Parameters, mode)
    {
        if (!options.channel.empty() && is_whole_job(io))
            stream = open_stream({io, options.channel, mode, options}, adios2::helper::CommDummy());
        else
            unconnected = this;
    }

    ~FirstStream() override
    {
        if (unconnected == this)
            unconnected = nullptr;
    }

    /* Two programs may each wait for the other's first stream before they open their second. */
    static void connect_before(const Comm &next)
    {
        FirstStream *first = unconnected;

        if (first && first->outer().m_Comm.Size() == next.Size())
            first->engine();
    }

    adios2::StepStatus BeginStep(adios2::StepMode mode, float timeout) override
    {
        Mirror mirror{*this};

        return engine().BeginStep(mode, timeout);
    }

    void EndStep() override
    {
        Mirror mirror{*this};

        engine().EndStep();
    }

    size_t CurrentStep() const override
    {
        return stream ? stream->CurrentStep() : 0;
    }

    size_t Steps() const override
    {
        if (!stream && m_OpenMode == Mode::Read)
            refuse_random_access(m_Name);
        return stream ? stream->DoSteps() : 0;
    }

    void PerformGets() override
    {
        if (stream && m_OpenMode == Mode::Read)
            stream->PerformGets();
    }

    adios2::MinVarInfo *MinBlocksInfo(const std::string &name, size_t step) const override
    {
        return stream ? stream->MinBlocksInfo(*io.m_Variables.at(name), step) : nullptr;
    }

    void DoClose(int transport) override
    {
        if (stream || !has_tried)
            engine().Close(transport);
    }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define PASS(CALL, T, DATA)                                                                        \
    void CALL(adios2::Variable<T> variable, DATA data) override                                    \
    {                                                                                              \
        engine().CALL(inside<core::Variable<T>>(variable), data);                                  \
    }
#define PASS_SELECTION(CALL, T)                                                                    \
    void CALL(adios2::Variable<T> variable, std::add_pointer_t<T> data,                            \
              const core::Selection &selection) override                                           \
    {                                                                                              \
        engine().CALL(inside<core::Variable<T>>(variable), data, selection);                       \
    }
#define DECLARE(T)                                                                                 \
    PASS(DoPutSync, T, const T *)                                                                  \
    PASS(DoPutDeferred, T, const T *)                                                              \
    PASS(DoGetSync, T, std::add_pointer_t<T>)                                                      \
    PASS(DoGetDeferred, T, std::add_pointer_t<T>)                                                  \
    PASS_SELECTION(DoGetSync, T)                                                                   \
    PASS_SELECTION(DoGetDeferred, T)
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE

#define DECLARE(T)                                                                                 \
    void DoPut(adios2::Variable<T> variable, adios2::Variable<T>::Span &span, bool fills,          \
               const T &value) override                                                            \
    {                                                                                              \
        engine().DoPut(inside<core::Variable<T>>(variable), inside<core::Span<T>>(span), fills,    \
                       value);                                                                     \
    }
    ADIOS2_FOREACH_PRIMITIVE_STDTYPE_1ARG(DECLARE)
#undef DECLARE
    // NOLINTEND(bugprone-macro-parentheses)

  private:
    /* Tells ADIOS2 whether a step is open, however the call ends. Its Python binding asks. */
    struct Mirror {
        FirstStream &first;
        PluginEngine &outer = first.outer();

        ~Mirror()
        {
            outer.m_BetweenStepPairs = first.stream && first.stream->m_BetweenStepPairs;
        }
    };

    PluginEngine &outer()
    {
        for (auto at = io.m_Engines.begin(); !listed && at != io.m_Engines.end(); ++at) {
            auto *other = dynamic_cast<PluginEngine *>(at->second.get());

            if (other && other->m_Impl->m_Plugin == this)
                listed = other;
        }
        if (!listed)
            fail("the stream's name and communicator are unknown; put the plugin in LD_PRELOAD");
        return *listed;
    }

    core::Engine &engine()
    {
        if (!stream) {
            has_tried = true;
            unconnected = unconnected == this ? nullptr : unconnected;
            stream =
                open_stream({io, outer().m_Name, m_OpenMode, options}, outer().m_Comm.Duplicate());
        }
        return *stream;
    }

    static inline thread_local FirstStream *unconnected;

    core::IO &io;
    const Options options;
    PluginEngine *listed = nullptr;
    std::shared_ptr<Stream> stream;
    bool has_tried = false; /* to connect; the program has been told if that failed */
};

std::shared_ptr<core::Engine> make_ours(core::IO &io, const std::string &name, Mode mode, Comm comm)
{
    Options options(io.m_Parameters, mode);

    FirstStream::connect_before(comm);
    return open_stream({io, name, mode, options}, std::move(comm));
}

std::shared_ptr<core::Engine> make_plugin(core::IO &io, const std::string &name, Mode mode,
                                          Comm comm)
{
    auto library = io.m_Parameters.find("PluginLibrary");

    if (library != io.m_Parameters.end() && strstr(library->second.c_str(), "cairn_adios2"))
        return make_ours(io, name, mode, std::move(comm));
    return std::make_shared<PluginEngine>(io, name, mode, std::move(comm));
}

/* The entry for "plugin" may be running now, but is a plain function, and outlives the change. */
__attribute__((constructor)) void register_engines()
{
    if (!mismatch().empty())
        return;
    core::IO::RegisterEngine("plugin", {make_plugin, make_plugin, {}});
    core::IO::RegisterEngine("cairn", {make_ours, make_ours, {}});
}

/* A program of another series has its own library, and loading ours has brought in a second. */
bool is_in_our_adios2(const void *code)
{
    Dl_info theirs, ours;

    return dladdr(code, &theirs) &&
           dladdr(reinterpret_cast<void *>(core::IO::RegisterEngine), &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

} // namespace
} // namespace cairn

extern "C" {

CAIRN_API adios2::plugin::PluginEngineInterface *
EngineCreate(adios2::IO io, const std::string &name, adios2::Mode mode)
{
    if (!cairn::mismatch().empty())
        cairn::fail(cairn::mismatch());
    if (!cairn::is_in_our_adios2(__builtin_return_address(0)))
        cairn::fail("the plugin works only with ADIOS2 " MATCHED_VERSION ", as a shared library");
    return new cairn::FirstStream(io, name, mode);
}

CAIRN_API void EngineDestroy(adios2::plugin::PluginEngineInterface *engine)
{
    delete engine;
}
}
