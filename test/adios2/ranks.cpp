/* Three ranks write two streams on one IO, and the other two of the same job read them. */
#include "test/adios2/support.h"

enum {
    WRITERS = 3,
    READERS = 2,
    STEPS = 3
};

static void write_streams(adios2::IO io, MPI_Comm side, size_t rank)
{
    adios2::Engine out = io.Open("rows", Mode::Write, side),
                   more = io.Open("more", Mode::Write, side);
    auto grid = io.DefineVariable<int>("grid", {WRITERS, READERS}, {rank, 0}, {1, READERS});
    auto joined = io.DefineVariable<int>("joined", {adios2::JoinedDim}, {}, {rank});
    auto mine = io.DefineVariable<int>("mine", {adios2::LocalValueDim});
    auto name = io.DefineVariable<std::string>("name", {adios2::LocalValueDim});
    auto value = io.DefineVariable<int>("value");

    for (int step = 0; step < STEPS; step++) {
        out.BeginStep();
        out.Put(grid, counting(READERS, 10 * step + READERS * int(rank)).data(), Mode::Sync);
        out.Put(joined, counting(rank, int(rank)).data(), Mode::Sync);
        out.Put(mine, int(rank) + step);
        out.Put(name, "rank " + std::to_string(rank));
        out.Put(value, 7 + int(rank));
        /* The readers look for the step before it has ended. */
        MPI_Barrier(MPI_COMM_WORLD);
        out.EndStep();
    }
    more.BeginStep();
    more.Put(value, 100);
    more.EndStep();
    out.Close();
    more.Close();
}

static void check_step(adios2::IO io, adios2::Engine in, size_t rank, int step)
{
    auto grid = io.InquireVariable<int>("grid");
    auto rows = in.BlocksInfo(grid, step);
    auto values = in.BlocksInfo(io.InquireVariable<int>("value"), step);
    std::vector<int> column, joined, mine;
    std::vector<std::string> names;
    int first = 10 * step + int(rank);

    EXPECT(rows.size() == WRITERS && rows[2].WriterID == 2 && rows[2].Start == Dims{2, 0});
    EXPECT(rows[2].Min == 10 * step + 4 && grid.Max() == 10 * step + 5);
    EXPECT(values.size() == WRITERS && values[1].IsValue && values[1].Value == 8);
    grid.SetSelection({{0, rank}, {WRITERS, 1}});
    in.Get(grid, column);
    in.Get("joined", joined);
    in.Get("mine", mine);
    in.Get("name", names);
    in.EndStep();
    EXPECT(column == std::vector{first, first + 2, first + 4});
    EXPECT(joined == std::vector{1, 2, 3} && mine == counting(WRITERS, step));
    EXPECT(names == std::vector<std::string>{"rank 0", "rank 1", "rank 2"});
}

static void read_streams(adios2::IO io, MPI_Comm side, size_t rank)
{
    adios2::Engine in = io.Open("rows", Mode::Read, side), more = io.Open("more", Mode::Read, side);
    int value = 0;

    for (int step = 0; step < STEPS; step++) {
        StepStatus status = in.BeginStep(adios2::StepMode::Read, 0);

        EXPECT(status == StepStatus::NotReady);
        MPI_Barrier(MPI_COMM_WORLD);
        while (status == StepStatus::NotReady) {
            int mine = int(status = in.BeginStep(adios2::StepMode::Read, 0)), sum = 0;

            MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, side);
            EXPECT(sum == READERS * mine);
        }
        EXPECT(status == StepStatus::OK && in.CurrentStep() == size_t(step));
        check_step(io, in, rank, step);
    }
    EXPECT(more.BeginStep() == StepStatus::OK);
    more.Get("value", value);
    more.EndStep();
    EXPECT(value == 100 && in.BeginStep() == StepStatus::EndOfStream);
    in.Close();
    more.Close();
}

int main()
{
    MPI_Comm side;
    int rank, ranks;

    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(ranks == WRITERS + READERS);
    MPI_Comm_split(MPI_COMM_WORLD, rank < WRITERS, rank, &side);
    try {
        adios2::ADIOS adios(MPI_COMM_WORLD);

        if (rank < WRITERS)
            write_streams(declare(adios, "writing"), side, rank);
        else
            read_streams(declare(adios, "reading"), side, rank - WRITERS);
    } catch (const std::exception &error) {
        expect(false, error.what(), __FILE__, __LINE__);
    }
    return MPI_Finalize();
}
