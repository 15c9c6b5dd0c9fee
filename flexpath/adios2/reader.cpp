/* The engine of a stream that is opened to read. */
#include "flexpath/adios2/attributes.h"
#include "flexpath/adios2/item.h"

#include <cairn/manage.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace cairn
{
namespace
{

using adios2::StepStatus;

class Reader;

/* The engine that a reader's variables refer to. They ask for block information only to learn a
 * block's size, and this tells that apart from BlocksInfo, which must also find the extremes. */
class Describer final : public core::Engine
{
  public:
    explicit Describer(Reader &owner);

    adios2::MinVarInfo *MinBlocksInfo(const core::VariableBase &variable, size_t) const override;
    bool VariableMinMax(const core::VariableBase &variable, size_t,
                        adios2::MinMaxStruct &extremes) override;
    void DoClose(int) override
    {
    }

  private:
    Reader &reader;
};

class Reader final : public Stream
{
  public:
    Reader(const Opening &opening, Comm comm);
    ~Reader() override
    {
        abandon_if_open();
        remove_variables(true);
    }

    StepStatus BeginStep(adios2::StepMode mode, float timeout) override;
    void PerformGets() override;
    void EndStep() override;
    void DoClose(int) override;
    void abandon(bool) noexcept override;
    void NotifyEngineNoVarsQuery() override;

    adios2::MinVarInfo *MinBlocksInfo(const core::VariableBase &variable, size_t) const override
    {
        return blocks_info(variable, true);
    }
    adios2::MinVarInfo *blocks_info(const core::VariableBase &variable, bool with_extremes) const;
    void find_extremes(const core::VariableBase &variable, adios2::MinMaxStruct &extremes) noexcept;

#define DECLARE(T)                                                                                 \
    void DoGetSync(core::Variable<T> &variable, std::add_pointer_t<T> data) override               \
    {                                                                                              \
        get(variable, data, nullptr, false);                                                       \
    }                                                                                              \
    void DoGetDeferred(core::Variable<T> &variable, std::add_pointer_t<T> data) override           \
    {                                                                                              \
        get(variable, data, nullptr, true);                                                        \
    }                                                                                              \
    void DoGetSync(core::Variable<T> &variable, std::add_pointer_t<T> data,                        \
                   const core::Selection &selection) override                                      \
    {                                                                                              \
        get(variable, data, &selection, false);                                                    \
    }                                                                                              \
    void DoGetDeferred(core::Variable<T> &variable, std::add_pointer_t<T> data,                    \
                       const core::Selection &selection) override                                  \
    {                                                                                              \
        get(variable, data, &selection, true);                                                     \
    }
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE

  private:
    struct Deferred {
        Item *item;
        Request request;
    };

    bool await_writer() const;
    std::string ask_writer() const;
    StepStatus advance(float timeout);
    void show_step();
    void show_variable(const cairn_variable &found, dialect_trait trait);
    void remove_variables(bool all) noexcept;
    Item &item_of(const core::VariableBase &variable, const char *call) const;
    void get(const core::VariableBase &variable, void *data, const core::Selection *selection,
             bool defers);

    cairn_subscriber *in = nullptr;
    Describer describer;
    mutable std::unordered_map<std::string, Item> items;
    Attributes attributes;
    std::vector<cairn_variable> listed;
    std::vector<Deferred> deferred; /* it only grows */
    size_t deferred_count = 0;
    bool has_step = false; /* maybe one that is yet to be shown, since other ranks lack it */
    bool has_warned = false;
};

Describer::Describer(Reader &owner)
    : Engine("Cairn", owner.m_IO, owner.m_Name, owner.m_OpenMode, adios2::helper::CommDummy()),
      reader(owner)
{
}

adios2::MinVarInfo *Describer::MinBlocksInfo(const core::VariableBase &variable, size_t) const
{
    return reader.blocks_info(variable, false);
}

bool Describer::VariableMinMax(const core::VariableBase &variable, size_t,
                               adios2::MinMaxStruct &extremes)
{
    reader.find_extremes(variable, extremes);
    return true;
}

/* Whether there is a writer, or a log that it left, before OpenTimeoutSecs are over. */
bool Reader::await_writer() const
{
    using std::chrono::steady_clock;
    auto began = steady_clock::now();
    bool said = false;

    for (;;) {
        cairn_channel_info info;
        cairn_status status = cairn_channel_inspect(channel.c_str(), &info);
        std::chrono::duration<double> waited = steady_clock::now() - began;

        if (status != CAIRN_NOT_FOUND &&
            (status != CAIRN_OK ||
             (info.state != CAIRN_CHANNEL_READ && info.state != CAIRN_CHANNEL_CRASHED &&
              info.state != CAIRN_CHANNEL_STALE)))
            return true;
        if (waited.count() >= options.open_timeout)
            return false;
        if (waited >= PATIENCE && !std::exchange(said, true))
            say("a reader is waiting for the writer of channel " + quoted(channel));
        std::this_thread::sleep_for(
            std::chrono::duration<double>(std::min(0.0005 + waited.count() / 20, 0.1)));
    }
}

/* Gives "+" and the setting that the writer suggests, if any; or "-" and an error. */
std::string Reader::ask_writer() const
{
    const char *suggestion = "";

    /* With `run`, the channel itself must judge the logs that are there. */
    if (!options.has("run") && !await_writer())
        return "-no writer opened channel " + quoted(channel) + " within OpenTimeoutSecs" +
               (access((channel + "/md.idx").c_str(), F_OK) == 0
                    ? "; the plugin does not read the BP file of that name"
                    : "");
    if (options.has("flow") || options.has("share") || options.has("look"))
        return "+";
    if (cairn_channel_suggestion(channel.c_str(), &suggestion) != CAIRN_OK)
        return std::string("-") + cairn_last_error();
    return std::string("+") + suggestion;
}

Reader::Reader(const Opening &opening, Comm comm)
    : Stream(opening, std::move(comm)), describer(*this)
{
    std::string answer = group.rank == 0 ? ask_writer() : "";

    broadcast(answer);
    if (answer[0] == '-')
        fail(answer.substr(1));
    check(cairn_subscribe(channel.c_str(), &group,
                          (answer.substr(1) + options.settings_text()).c_str(), &in));
    mark_open();
}

StepStatus Reader::advance(float timeout)
{
    /* Of the ranks' answers, the latest in this list counts. */
    static const StepStatus answers[] = {StepStatus::OK, StepStatus::EndOfStream,
                                         StepStatus::NotReady, StepStatus::OtherError};
    cairn_status status =
        has_step ? CAIRN_OK : cairn_next_step(in, timeout < 0 ? CAIRN_WAIT : timeout);
    int answer = 3;

    has_step = status == CAIRN_OK;
    if (status == CAIRN_OK || status == CAIRN_END)
        answer = status == CAIRN_END;
    else if (status == CAIRN_TIMED_OUT && timeout >= 0)
        answer = 2;
    else
        say(cairn_last_error());
    /* Without a limit on the wait, a channel gives all ranks the same. */
    return answers[timeout >= 0 || options.has("timeout") ? greatest_of_ranks(answer) : answer];
}

StepStatus Reader::BeginStep(adios2::StepMode, float timeout)
{
    need_step(false, "BeginStep");
    has_asked_for_step = true;

    StepStatus status = advance(timeout);

    if (status != StepStatus::OK) {
        remove_variables(true);
        return status;
    }
    steps_seen++;
    m_BetweenStepPairs = true;
    show_step();
    return status;
}

void Reader::show_step()
{
    cairn_step_info info;
    bool has_traits = false;
    size_t shown = 0;

    check(cairn_inquire_step(in, &info));
    step = info.number;
    listed.resize(info.variable_count);
    for (size_t i = 0; i < listed.size(); i++) {
        /* One whose writers disagree is left out, and the others can still be read. */
        if (cairn_inquire_at(in, i, &listed[i]) != CAIRN_OK) {
            say(cairn_last_error());
            listed[i].kind = CAIRN_RECORD;
        }
        has_traits |= listed[i].form == CAIRN_ATTRIBUTE && dialect_is_own(listed[i].name);
    }
    for (const cairn_variable &found : listed) {
        if (found.kind == CAIRN_RECORD || dialect_is_own(found.name))
            continue;

        dialect_trait trait = has_traits ? dialect_trait_of(in, found.name) : DIALECT_PLAIN;

        if (found.form == CAIRN_ATTRIBUTE) {
            attributes.define(m_IO, found, trait);
        } else {
            show_variable(found, trait);
            shown++;
        }
    }
    if (shown != items.size())
        remove_variables(false);
}

/* A variable is used again from step to step, and between the streams of one IO. */
void Reader::show_variable(const cairn_variable &found, dialect_trait trait)
{
    std::string name = found.name;
    Item &item = items[name];
    auto old = m_IO.m_Variables.find(name);
    core::VariableBase *variable = old == m_IO.m_Variables.end() ? nullptr : old->second.get();

    item.renew(in, found, trait, reversed);
    item.seen_in = steps_seen;
    if (variable && variable->m_Engine != &describer &&
        !dynamic_cast<Describer *>(variable->m_Engine))
        refuse("stream " + quoted(m_Name) + " has a variable " + quoted(name) + ", and IO " +
               quoted(m_IO.m_Name) + " has one already; read with an IO of its own");
    if (!variable || variable->m_Type != item.type) {
        m_IO.RemoveVariable(name);
        with_type(item.type, [&](auto sample) {
            variable = &m_IO.DefineVariable<decltype(sample)>(name, {}, {}, {}, false);
        });
    }
    if (variable) {
        variable->m_Engine = &describer;
        item.show(*variable);
    }
}

/* Or else only those that the current step lacks. */
void Reader::remove_variables(bool all) noexcept
{
    for (auto at = items.begin(); at != items.end();) {
        auto variable = m_IO.m_Variables.find(at->first);

        if (!all && at->second.seen_in == steps_seen) {
            ++at;
            continue;
        }
        if (variable != m_IO.m_Variables.end() && variable->second->m_Engine == &describer)
            m_IO.RemoveVariable(at->first);
        at = items.erase(at);
    }
}

Item &Reader::item_of(const core::VariableBase &variable, const char *call) const
{
    auto found = items.find(variable.m_Name);

    need_step(true, call);
    if (found == items.end() || found->second.seen_in != steps_seen ||
        found->second.type != variable.m_Type)
        refuse("step " + std::to_string(step) + " of stream " + quoted(m_Name) + " has no " +
               adios2::ToString(variable.m_Type) + " variable " + quoted(variable.m_Name));
    return found->second;
}

void Reader::get(const core::VariableBase &variable, void *data, const core::Selection *selection,
                 bool defers)
{
    using adios2::SelectionType;
    static const Dims none;
    Item &item = item_of(variable, "Get");
    SelectionType type = selection ? selection->GetSelectionType() : variable.m_SelectionType;
    size_t first_step = selection ? selection->GetStepStart() : variable.m_StepsStart;

    if ((selection ? selection->GetStepCount() : variable.m_StepsCount) != 1 ||
        (first_step != 0 && first_step != step))
        refuse("a stream has only its current step, so no other of " + quoted(variable.m_Name) +
               " can be selected");
    if (deferred_count == deferred.size())
        deferred.emplace_back();

    Request &request = deferred[deferred_count].request;
    bool is_box = type == SelectionType::BoundingBox;
    auto set = [&](const Dims &start, const Dims &count, const Dims &place, const Dims &room) {
        request.start.set(is_box ? start : none, reversed);
        request.count.set(is_box ? count : none, reversed);
        request.memory_start.set(place, reversed);
        request.memory_shape.set(room, reversed);
    };

    if (selection)
        set(selection->GetStart(), selection->GetCount(), selection->GetMemoryStart(),
            selection->GetMemoryCount());
    else
        set(variable.m_Start, variable.m_Count, variable.m_MemoryStart, variable.m_MemoryCount);
    request.in_block =
        type == SelectionType::WriteBlock || (selection && selection->HasBlockSelection());
    request.block = selection ? selection->GetBlockID() : variable.m_BlockID;
    request.data = data;
    /* ADIOS2's bindings count on having a value at once. */
    if (defers && item.is_array())
        deferred[deferred_count++].item = &item;
    else
        item.get(request);
}

void Reader::PerformGets()
{
    size_t count = std::exchange(deferred_count, 0);

    for (size_t i = 0; i < count; i++)
        deferred[i].item->get(deferred[i].request);
}

void Reader::EndStep()
{
    need_step(true, "EndStep");
    m_BetweenStepPairs = has_step = false;
    PerformGets();
    check(cairn_finish_step(in));
}

adios2::MinVarInfo *Reader::blocks_info(const core::VariableBase &variable,
                                        bool with_extremes) const
{
    return item_of(variable, "Asking about blocks")
        .blocks_info(step, with_extremes && options.extremes);
}

/* ADIOS2 asks from functions that cannot throw. */
void Reader::find_extremes(const core::VariableBase &variable,
                           adios2::MinMaxStruct &extremes) noexcept
{
    clear_extremes(extremes, variable.m_Type);
    try {
        if (options.extremes)
            item_of(variable, "Asking for a minimum or maximum").find_extremes(extremes);
    } catch (const std::exception &error) {
        if (!std::exchange(has_warned, true))
            fprintf(stderr, "%s\n", error.what());
    }
}

void Reader::NotifyEngineNoVarsQuery()
{
    if (steps_seen == 0 && !std::exchange(has_warned, true))
        say("stream " + quoted(m_Name) +
            " has no variables before BeginStep; ReadRandomAccess is not supported");
}

void Reader::DoClose(int)
{
    if (m_BetweenStepPairs)
        EndStep();
    m_IsOpen = false;
    remove_variables(true);
    check(cairn_subscriber_close(std::exchange(in, nullptr)));
}

void Reader::abandon(bool) noexcept
{
    m_BetweenStepPairs = false;
    deferred_count = 0;
    if (cairn_subscriber_close(std::exchange(in, nullptr)) != CAIRN_OK)
        say(cairn_last_error());
}

} // namespace

std::shared_ptr<Stream> open_reader(const Opening &opening, Comm comm)
{
    return std::make_shared<Reader>(opening, std::move(comm));
}

} // namespace cairn
