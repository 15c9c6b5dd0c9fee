/* What a writer and a reader have in common: the ranks, the order of dimensions, and the end. */
#ifndef FLEXPATH_ADIOS2_STREAM_H
#define FLEXPATH_ADIOS2_STREAM_H

#include "flexpath/adios2/options.h"

#include <chrono>
#include <sys/types.h>

namespace cairn
{

/* As long as a channel's own waits stay silent. */
constexpr std::chrono::seconds PATIENCE(5);

/* A shape, start or count in a channel's order. */
struct Extent {
    void set(const Dims &dims, bool reversed);
    /* NULL if it is empty. */
    const size_t *data() const
    {
        return size ? at : nullptr;
    }

    size_t size = 0;
    size_t at[CAIRN_MAX_DIMS];
};

struct Opening {
    core::IO &io;
    const std::string &name;
    adios2::Mode mode;
    const Options &options;
};

class Stream : public core::Engine
{
  public:
    ~Stream() override;

    /* Closes for a program that did not, and so uses no MPI. A step that is open is dropped. If the
     * program has `failed`, it waits for no other rank. */
    virtual void abandon(bool failed) noexcept = 0;

    size_t CurrentStep() const override;
    size_t DoSteps() const override;

  protected:
    Stream(const Opening &opening, Comm comm);

    /* From now on it is abandoned when the process exits. */
    void mark_open();
    /* For the destructors of the two sides. */
    void abandon_if_open() noexcept;

    void need_step(bool open, const char *call) const;
    int greatest_of_ranks(int mine) const;
    void broadcast(std::string &text) const;

    Options options;
    std::string channel;
    cairn_group group;
    const bool reversed; /* the program is column-major */
    size_t step = 0, steps_seen = 0;
    bool has_asked_for_step = false;

  private:
    void refuse_a_shared_channel() const;
    static void abandon_all(int status, void *);

    pid_t owner;
};

/* ADIOS2 tells an engine Mode::Read where the program said ReadRandomAccess. Such a program shows
 * itself by asking about the stream before BeginStep. */
[[noreturn]] void refuse_random_access(const std::string &name);

std::shared_ptr<Stream> open_writer(const Opening &opening, Comm comm);
std::shared_ptr<Stream> open_reader(const Opening &opening, Comm comm);

} // namespace cairn
#endif
