#include "flexpath/adios2/options.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <optional>
#include <unistd.h>

namespace cairn
{
namespace
{

std::string in_case(std::string text, int (*change)(int))
{
    for (char &letter : text)
        letter = static_cast<char>(change(static_cast<unsigned char>(letter)));
    return text;
}

std::string working_directory()
{
    char path[PATH_MAX];

    return getcwd(path, sizeof path) ? path : ".";
}

/* SST takes names and words in any letter case. */
class Given
{
  public:
    explicit Given(const adios2::Params &parameters)
    {
        for (const auto &[name, value] : parameters)
            values[in_case(name, tolower)] = value;
    }

    std::string text(const char *name) const
    {
        auto found = values.find(in_case(name, tolower));

        return found == values.end() ? "" : found->second;
    }

    std::optional<unsigned> number(const char *name) const
    {
        std::string value = text(name);
        const char *end = value.data() + value.size();
        unsigned result = 0;
        auto [stop, error] = std::from_chars(value.data(), end, result);

        if (value.empty())
            return {};
        if (error != std::errc() || stop != end)
            refuse(name + (" is " + quoted(value)) + ", and must be a whole number from 0");
        return result;
    }

    /* The word's index, or 0 if none is given. */
    size_t choice(const char *name, const std::vector<std::string> &words) const
    {
        std::string value = text(name), all;

        for (size_t i = 0; i < words.size(); i++) {
            if (value.empty() || in_case(value, tolower) == in_case(words[i], tolower))
                return i;
            all += (i ? ", " : "") + words[i];
        }
        refuse(name + (" is " + quoted(value)) + ", and must be one of " + all);
    }

    bool flag(const char *name) const
    {
        return choice(name, {"false", "true", "off", "on", "no", "yes", "0", "1"}) % 2;
    }

    adios2::Params values;
};

void take_writers(const Given &given, Options &options)
{
    auto readers = given.number("RendezvousReaderCount");
    auto reserve = given.number("ReserveQueueLimit");
    unsigned limit = given.number("QueueLimit").value_or(0);
    bool discards = given.choice("QueueFullPolicy", {"Block", "Discard"}) && limit;
    size_t sharing = given.choice("StepDistributionMode", {"AllToAll", "RoundRobin", "OnDemand"});

    if (given.flag("FirstTimestepPrecious"))
        refuse("FirstTimestepPrecious is not supported; put what late readers need in attributes, "
               "or keep every step with keep=on");
    /* A channel keeps its steps for the first reader, so only these need one to be there. */
    options.awaited_readers = readers.value_or(limit || sharing ? 1 : 0);
    if (readers)
        options.settings["subscribers"] = std::to_string(*readers);
    if (limit)
        options.settings["queue_limit"] = std::to_string(limit);
    if (reserve || readers == 0U || discards)
        options.settings["reserve"] = std::to_string(reserve.value_or(0));
    if (discards)
        options.settings["suggest"] = "drop-oldest";
    if (sharing)
        options.settings["suggest"] = sharing == 1 ? "round-robin" : "on-demand";
    for (const char *name : {"NetworkInterface", "ControlInterface"}) {
        if (!given.text(name).empty())
            options.settings["interface"] = given.text(name);
    }
}

void take_readers(const Given &given, Options &options)
{
    std::string seconds = given.text("OpenTimeoutSecs");
    const char *end = seconds.data() + seconds.size();

    if (given.flag("AlwaysProvideLatestTimestep"))
        options.settings["flow"] = "latest";
    options.extremes = given.number("StatsLevel") != 0U;
    if (std::from_chars(seconds.data(), end, options.open_timeout).ptr != end)
        refuse("OpenTimeoutSecs is " + quoted(seconds) + ", and must be a number");
}

} // namespace

Options::Options(const adios2::Params &parameters, adios2::Mode mode) : folder(working_directory())
{
    Given given(parameters);

    channel = given.text("channel");
    if (given.choice("RegistrationMethod", {"File", "Screen"}))
        refuse("RegistrationMethod=Screen is not supported; where the two sides share no file "
               "system, run a gateway, and give the reader channel=cairn://...");
    (mode == adios2::Mode::Read ? take_readers : take_writers)(given, *this);
    if (mode == adios2::Mode::Append && given.flag("keep"))
        settings["append"] = "on";
    for (const auto &[name, value] : given.values) {
        /* ADIOS2's own `verbose` is a level. */
        if (name == "verbose" && isdigit(static_cast<unsigned char>(value[0])))
            settings[name] = value == "0" ? "off" : "on";
        else if (dialect_is_setting(name.c_str()))
            settings[name] = value;
    }
    settings_text();
}

std::string Options::channel_of(const std::string &stream) const
{
    const std::string &name = channel.empty() ? stream : channel;

    if (folder == working_directory() || name[0] == '/' || name.find("://") != std::string::npos)
        return name;
    return folder + "/" + name;
}

bool Options::has(const std::string &setting) const
{
    return settings.count(setting) || getenv(("CAIRN_" + in_case(setting, toupper)).c_str());
}

std::string Options::settings_text() const
{
    char *text = nullptr;
    cairn_status status = CAIRN_OK;

    for (auto at = settings.begin(); at != settings.end() && status == CAIRN_OK; ++at)
        status = dialect_add_setting(&text, at->first.c_str(), at->second.c_str());

    std::unique_ptr<char, void (*)(void *)> owned(text, free);

    check(status);
    return text ? text : "";
}

} // namespace cairn
