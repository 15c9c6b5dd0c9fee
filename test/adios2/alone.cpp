/* The ADIOS2 plugin in one process, without MPI. Each case runs in a child of its own, so that its
 * first stream is the one that loads the plugin, unless that is preloaded. */
#include "test/adios2/support.h"

#include <cairn/channel.h>
#include <cairn/manage.h>
#include <future>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

using Ints = std::vector<int>;
using Texts = std::vector<std::string>;

static bool reader_first;

/* Both ends of the channel "s". Either may be the stream that ADIOS2's plugin interface carries. */
struct Pair {
    explicit Pair(adios2::Params writes = {}, adios2::Params reads = {},
                  adios2::ArrayOrdering order = adios2::ArrayOrdering::Auto)
    {
        writes["channel"] = reads["channel"] = "s";
        reads["run"] = "next";
        writing = declare(adios, "writing", writes, order);
        reading = declare(adios, "reading", reads);
        if (reader_first)
            in = reading.Open("s", Mode::Read);
        out = writing.Open("s", Mode::Write);
        if (!reader_first)
            in = reading.Open("s", Mode::Read);
        out.BeginStep();
    }

    ~Pair()
    {
        in.Close();
        out.Close();
    }

    /* Ends the step that is being written, reads it, and begins to write the next. */
    void pass()
    {
        if (in.BetweenStepPairs())
            in.EndStep();
        out.EndStep();
        EXPECT(in.BeginStep() == StepStatus::OK && in.BetweenStepPairs());
        out.BeginStep();
    }

    template <class T> std::vector<T> get(adios2::Variable<T> variable)
    {
        std::vector<T> values;

        in.Get(variable, values, Mode::Sync);
        return values;
    }

    adios2::ADIOS adios;
    adios2::IO writing, reading;
    adios2::Engine out, in;
};

template <class T> static void carry(Pair &pair, T first, T second)
{
    std::string name = adios2::GetType<T>();
    std::vector<T> sent{first, second}, later(2);
    T value{};

    pair.out.Put(pair.writing.DefineVariable<T>(name, {2}, {0}, {2}), sent.data());
    pair.out.Put(pair.writing.DefineVariable<T>(name + " value"), &second, Mode::Sync);
    pair.writing.DefineAttribute<T>(name + " note", sent.data(), 2);
    pair.pass();
    EXPECT(pair.get(pair.reading.InquireVariable<T>(name)) == sent);
    pair.in.Get(name, later.data());
    pair.in.Get(name + " value", value);
    pair.in.PerformGets();
    EXPECT(later == sent && value == second);
    EXPECT(pair.reading.InquireAttribute<T>(name + " note").Data() == sent);
    EXPECT(pair.reading.AvailableVariables().size() == 2);
}

static void every_type()
{
    Pair pair;

#define CARRY(T) carry<T>(pair, 7, 101);
    ADIOS2_FOREACH_PRIMITIVE_STDTYPE_1ARG(CARRY)
}

static void values_and_strings()
{
    Pair pair;
    auto count = pair.writing.DefineVariable<int>("count");
    auto word = pair.writing.DefineVariable<std::string>("word");
    std::string text;

    pair.out.Put(count, 1);
    pair.out.Put(count, 2);
    pair.out.Put(word, std::string("tiny \"text\""));
    REFUSED("has a NUL", pair.out.Put(word, std::string("a\0b", 3)));
    pair.out.Put(pair.writing.DefineVariable<int>("mine", {adios2::LocalValueDim}), 5);
    pair.pass();
    pair.in.Get("word", text);
    count = pair.reading.InquireVariable<int>("count");
    EXPECT(text == "tiny \"text\"" && pair.get(count) == Ints{2} && count.Max() == 2);
    EXPECT(pair.in.BlocksInfo(pair.reading.InquireVariable<std::string>("word"), 0)[0].Value ==
           text);
    EXPECT(pair.reading.InquireVariable<int>("mine").Shape() == Dims{1});
    EXPECT(pair.get(pair.reading.InquireVariable<int>("mine")) == Ints{5});
}

static void changing_attributes()
{
    Pair pair;
    Texts words{"one", "", "three"};
    int seven = 7;

    pair.writing.DefineAttribute<std::string>("words", words.data(), 3, "", "/", true);
    pair.writing.DefineAttribute<std::string>("unit", "K", "", "/", true);
    pair.writing.DefineAttribute<int>("n", &seven, 1, "", "/", true);
    pair.pass();

    auto n = pair.reading.InquireAttribute<int>("n");

    EXPECT(pair.reading.InquireAttribute<std::string>("words").Data() == words);
    EXPECT(n.Data() == Ints{7} && !n.IsValue() && pair.reading.AvailableAttributes().size() == 3);
    pair.writing.DefineAttribute<int>("n", 8, "", "/", true);
    pair.writing.DefineAttribute<std::string>("unit", "", "", "/", true);
    pair.pass();
    EXPECT(n.Data() == Ints{8} && n.IsValue());
    EXPECT(pair.reading.InquireAttribute<std::string>("unit").Data() == Texts{""});
    EXPECT(pair.reading.InquireAttribute<std::string>("words").Data() == words);
}

static void selections()
{
    Pair pair;
    auto grid = pair.writing.DefineVariable<int>("grid", {3, 2}, {1, 0}, {2, 2});
    Ints room(9, -1), box;

    grid.SetMemorySelection({{1, 1}, {4, 4}});
    pair.out.Put(grid, counting(16).data(), Mode::Sync);
    pair.pass();
    grid = pair.reading.InquireVariable<int>("grid");
    pair.in.Get(grid, room.data(), Mode::Sync);
    EXPECT(room == Ints{-1, -1, 5, 6, 9, 10, -1, -1, -1});
    room.assign(9, -1);
    grid.SetSelection({{0, 1}, {3, 1}});
    grid.SetMemorySelection({{0, 2}, {3, 3}});
    pair.in.Get(grid, room.data());
    pair.in.Get(grid, box, adios2::Selection::BoundingBox({2, 0}, {1, 2}));
    grid.SetSelection({{2, 0}, {2, 2}});
    REFUSED("grid", pair.in.Get(grid, room.data(), Mode::Sync));
    grid.SetStepSelection({0, 2});
    REFUSED("only its current step", pair.in.Get(grid, room.data()));
    pair.in.EndStep();
    EXPECT(room == Ints{-1, -1, -1, -1, -1, 6, -1, -1, 10} && box == Ints{9, 10});
    REFUSED("between BeginStep and EndStep", pair.in.Get(grid, room.data()));
}

static void blocks_and_spans()
{
    Pair pair;
    auto local = pair.writing.DefineVariable<int>("local", {}, {}, {2});

    for (int step = 0; step < 3; step++) {
        local.SetSelection({{}, {2}});
        auto first = pair.out.Put(local, true, step);
        local.SetSelection({{}, {size_t(100000 + step)}});
        auto second = pair.out.Put(local);

        EXPECT(first.size() == 2 && second.size() == size_t(100000 + step));
        first[1] = -4;
        std::iota(second.data(), second.data() + second.size(), 10);
        pair.pass();

        auto found = pair.reading.InquireVariable<int>("local");
        auto blocks = pair.in.BlocksInfo(found, step);
        Ints part;

        EXPECT(found.ShapeID() == adios2::ShapeID::LocalArray && blocks.size() == 2);
        EXPECT(blocks[0].Min == -4 && blocks[0].Max == step && blocks[1].Min == 10);
        EXPECT(found.MinMax() == std::pair(-4, 100009 + step));
        EXPECT(pair.get(found) == Ints{step, -4});
        found.SetBlockSelection(1);
        EXPECT(found.Count() == blocks[1].Count && pair.get(found) == counting(100000 + step, 10));
        found.SetSelection({{3}, {2}});
        EXPECT(pair.get(found) == Ints{13, 14});
        pair.in.Get(found, part, adios2::Selection::Block(0), Mode::Sync);
        EXPECT(part == Ints{step, -4});
    }
}

static void changing_shapes()
{
    Pair pair;
    auto line = pair.writing.DefineVariable<int>("line", {1}, {0}, {1});
    auto rows = pair.writing.DefineVariable<int>("rows", {adios2::JoinedDim, 2}, {}, {1, 2});
    auto columns = pair.writing.DefineVariable<int>("columns", {2, adios2::JoinedDim}, {}, {2, 1});

    REFUSED("slowest dimension", pair.out.Put(columns, counting(2).data(), Mode::Sync));
    for (size_t size = 1; size < 4; size++) {
        line.SetShape({size});
        line.SetSelection({{0}, {size}});
        pair.out.Put(line, counting(size).data(), Mode::Sync);
        for (size_t i = 1; i < size; i++)
            pair.out.Put(rows, counting(2, 2 * int(i)).data(), Mode::Sync);
        pair.pass();

        auto joined = pair.reading.InquireVariable<int>("rows");

        EXPECT(pair.get(pair.reading.InquireVariable<int>("line")) == counting(size));
        EXPECT(size == 1 ? !joined : pair.get(joined) == counting(2 * size - 2, 2));
    }
    pair.pass();
    EXPECT(!pair.reading.InquireVariable<int>("line") && pair.in.CurrentStep() == 3);
}

static void column_major()
{
    Pair pair({}, {}, adios2::ArrayOrdering::ColumnMajor);

    pair.out.Put(pair.writing.DefineVariable<int>("m", {2, 3}, {0, 0}, {2, 3}), counting(6).data(),
                 Mode::Sync);
    pair.pass();

    auto m = pair.reading.InquireVariable<int>("m");

    EXPECT(m.Shape() == Dims{3, 2} && pair.get(m) == counting(6));
}

static void native_neighbours()
{
    adios2::ADIOS adios;
    adios2::IO io = declare(adios, "both");
    adios2::Engine out = io.Open("to", Mode::Write);
    cairn_publisher *source;
    cairn_subscriber *sink;
    const size_t size = 3;
    Ints numbers(size);

    EXPECT(!cairn_publish("from", nullptr, nullptr, &source) && !cairn_begin_step(source, -1) &&
           !cairn_put(source, "n", CAIRN_INT32, 1, &size, nullptr, nullptr, counting(3).data()) &&
           !cairn_end_step(source) && !cairn_publisher_close(source));

    adios2::Engine in = io.Open("from", Mode::Read);

    EXPECT(in.BeginStep() == StepStatus::OK && out.BeginStep() == StepStatus::OK);
    in.Get("n", numbers.data(), Mode::Sync);
    out.Put(io.InquireVariable<int>("n"), numbers.data());
    out.Close();
    in.EndStep();
    EXPECT(in.BeginStep() == StepStatus::EndOfStream);
    in.Close();
    numbers.assign(size, 0);
    EXPECT(!cairn_subscribe("to", nullptr, nullptr, &sink) && !cairn_next_step(sink, -1) &&
           !cairn_get(sink, "n", CAIRN_INT32, 1, nullptr, nullptr, numbers.data()) &&
           !cairn_subscriber_close(sink) && numbers == counting(3));
}

static void write_steps(adios2::Engine out, int count)
{
    for (int i = 0; i < count; i++) {
        out.BeginStep();
        out.EndStep();
    }
}

static Ints read_steps(adios2::Engine in)
{
    Ints steps;

    for (; in.BeginStep() == StepStatus::OK; in.EndStep())
        steps.push_back(int(in.CurrentStep()));
    in.Close();
    return steps;
}

static void appending()
{
    adios2::ADIOS adios;
    adios2::IO io = declare(adios, "in");

    /* The first stream connects only at its first step. */
    adios2::Engine first = declare(adios, "first", {{"keep", "on"}}).Open("s", Mode::Write);

    EXPECT(mkdir("elsewhere", S_IRWXU) == 0 && chdir("elsewhere") == 0);
    write_steps(first, 2);
    first.Close();
    EXPECT(chdir("..") == 0);

    adios2::Engine second = declare(adios, "second", {{"keep", "on"}}).Open("s", Mode::Append);

    write_steps(second, 2);
    second.Close();

    adios2::Engine in = io.Open("s", Mode::ReadRandomAccess);

    REFUSED("ReadRandomAccess is not supported", in.Steps());
    EXPECT(read_steps(in) == counting(4));
}

static void mistakes()
{
    adios2::ADIOS adios;
    auto open = [&, count = 0](const adios2::Params &parameters, Mode mode) mutable {
        declare(adios, std::to_string(count++), parameters).Open("s", mode);
    };

    REFUSED("within OpenTimeoutSecs",
            open({{"channel", "s"}, {"OpenTimeoutSecs", "0"}}, Mode::Read));
    REFUSED("one of Block, Discard", open({{"QueueFullPolicy", "drop"}}, Mode::Write));
    REFUSED("QueueLimit is \"-1\"", open({{"queuelimit", "-1"}}, Mode::Write));
    REFUSED("budget", open({{"budget", "lots"}}, Mode::Write));
    REFUSED("nowhere0", open({{"NetworkInterface", "nowhere0"}}, Mode::Write));
    REFUSED("FirstTimestepPrecious", open({{"FirstTimestepPrecious", "yes"}}, Mode::Write));
    REFUSED("Screen is not supported", open({{"RegistrationMethod", "Screen"}}, Mode::Write));

    adios2::IO io = declare(adios, "twice", {{"channel", "c"}, {"MarshalMethod", "BP5"}});
    adios2::Engine out = io.Open("a", Mode::Write);

    REFUSED("without the parameter `channel`", io.Open("b", Mode::Write));
    REFUSED("between BeginStep and EndStep", out.Put(io.DefineVariable<int>("n"), 1));
}

static void latest_and_timeouts()
{
    Pair pair({}, {{"AlwaysProvideLatestTimestep", "true"}});

    pair.pass();
    pair.in.EndStep();
    pair.out.EndStep();
    write_steps(pair.out, 5);
    EXPECT(pair.in.BeginStep() == StepStatus::OK && pair.in.CurrentStep() == 6);
    pair.in.EndStep();
    EXPECT(pair.in.BeginStep(adios2::StepMode::Read, 0.01F) == StepStatus::NotReady);
    EXPECT(!pair.in.BetweenStepPairs());
}

/* Gives the steps that each reader got. They start to read when all have been written. */
static std::vector<Ints> deal(adios2::Params parameters, size_t readers, int steps)
{
    adios2::ADIOS adios;
    std::vector<adios2::Engine> ins;
    std::vector<std::future<Ints>> readings;
    std::vector<Ints> got;

    parameters["RendezvousReaderCount"] = std::to_string(readers);
    /* ADIOS2 loads plugins without a lock. */
    declare(adios, "loading").Open("other", Mode::Write).Close();

    adios2::IO writing = declare(adios, "writing", parameters);
    auto opening = std::async(std::launch::async, [&] { return writing.Open("s", Mode::Write); });

    for (size_t i = 0; i < readers; i++) {
        EXPECT(opening.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
        ins.push_back(declare(adios, std::to_string(i)).Open("s", Mode::Read));
    }

    adios2::Engine out = opening.get();

    write_steps(out, steps);
    for (adios2::Engine &in : ins)
        readings.push_back(std::async(std::launch::async, read_steps, in));
    out.Close();
    for (auto &reading : readings)
        got.push_back(reading.get());
    return got;
}

static void rendezvous()
{
    EXPECT(deal({}, 2, 3) == std::vector{counting(3), counting(3)});
}

static void round_robin()
{
    auto got = deal({{"StepDistributionMode", "RoundRobin"}}, 2, 4);

    EXPECT(std::set(got.begin(), got.end()) == std::set{Ints{0, 2}, Ints{1, 3}});
}

static void discarding()
{
    Ints got = deal({{"QueueLimit", "2"}, {"QueueFullPolicy", "Discard"}}, 1, 50)[0];

    EXPECT(got.size() <= 5 && got.back() == 49);
}

static void blocking()
{
    Pair pair({{"QueueLimit", "1"},
               {"RendezvousReaderCount", "0"},
               {"ReserveQueueLimit", "1"},
               {"timeout", "0.3s"}});

    pair.pass();
    pair.out.EndStep();
    REFUSED("finishes step 0", pair.out.BeginStep());
}

static void reserve()
{
    adios2::ADIOS adios;
    adios2::Params parameters{{"RendezvousReaderCount", "0"}, {"ReserveQueueLimit", "2"}};
    adios2::Engine out = declare(adios, "writing", parameters).Open("s", Mode::Write);

    write_steps(out, 9);
    out.Close();
    EXPECT(read_steps(declare(adios, "reading").Open("s", Mode::Read)) == Ints{7, 8});
}

static bool succeeds(void (*work)())
{
    pid_t child = fork();
    int status = -1;

    if (child == 0) {
        alarm(30);
        work();
        exit(0);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

static void never_closing()
{
    EXPECT(succeeds([] {
        adios2::ADIOS adios;
        adios2::Engine out = declare(adios, "writing").Open("exits", Mode::Write);

        write_steps(out, 2);
        EXPECT(succeeds([] {}));
        write_steps(out, 1);
        out.BeginStep();
        exit(0);
    }));
    {
        adios2::ADIOS adios;

        write_steps(declare(adios, "writing").Open("unwinds", Mode::Write), 2);
    }

    adios2::ADIOS adios;
    adios2::IO io = declare(adios, "reading");

    EXPECT(read_steps(io.Open("exits", Mode::Read)) == counting(3));
    EXPECT(read_steps(io.Open("unwinds", Mode::Read)) == counting(2));
}

static void run(const char *name, void (*test)())
{
    char folder[] = "case-XXXXXX";

    EXPECT(mkdtemp(folder) && chdir(folder) == 0);
    expect(succeeds(test), name, __FILE__, __LINE__);
    EXPECT(chdir("..") == 0);
}

#define RUN(test) run(#test, test)

int main()
{
    for (bool first : {true, false}) {
        reader_first = first;
        RUN(every_type);
        RUN(values_and_strings);
        RUN(changing_attributes);
        RUN(selections);
        RUN(blocks_and_spans);
        RUN(changing_shapes);
        RUN(column_major);
        RUN(latest_and_timeouts);
    }
    RUN(native_neighbours);
    RUN(appending);
    RUN(mistakes);
    RUN(rendezvous);
    RUN(round_robin);
    RUN(discarding);
    RUN(blocking);
    RUN(reserve);
    RUN(never_closing);
}
