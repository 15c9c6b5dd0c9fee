/* The stage suite's application, on two ranks at the two ends of a link. An iteration computes, and
 * then exchanges messages; in every tenth, rank 0 has output for the other end. It gives no hints.
 *
 *     staged none|channel|file ADDRESS    prints the seconds that the run took
 *     staged store ADDRESS                is the file server for "file"
 *     staged check CHANNEL                reads what was staged
 *
 * Computing is a sleep, which stands for cores that the stager does not share. */
#include <cairn/mpi.h>

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OK(call) ((call) == CAIRN_OK ? (void)0 : errx(1, "%s", cairn_last_error()))

enum {
    ITERATIONS = 80,
    WARM_UP = 20, /* of those, which are not timed: the publisher first touches its buffers */
    PER_STEP = 10,
    COMPUTING = 80 * 1000 * 1000, /* nanoseconds */
    MESSAGES = 8,
    MESSAGE = 250 * 1000,     /* bytes */
    OUTPUT = 3 * 1000 * 1000, /* doubles */
    PORT = 7010,
};

static double output[OUTPUT];

static void move(ssize_t (*how)(int, void *, size_t), int fd, void *data, size_t size)
{
    for (ssize_t done = 0; size > 0; data = (char *)data + done, size -= (size_t)done) {
        if ((done = how(fd, data, size)) <= 0)
            err(1, "cannot move the output");
    }
}

static ssize_t write_some(int fd, void *data, size_t size)
{
    return write(fd, data, size);
}

static struct sockaddr_in address_of(const char *text)
{
    return (struct sockaddr_in){AF_INET, htons(PORT), .sin_addr.s_addr = inet_addr(text)};
}

/* It answers once a step is written, and does not sync it, which favours the application. */
static int store(const char *text)
{
    struct sockaddr_in address = address_of(text);
    int door = socket(AF_INET, SOCK_STREAM, 0), file = open("output", O_WRONLY | O_CREAT, 0600);

    setsockopt(door, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(door, (struct sockaddr *)&address, sizeof address) < 0 || listen(door, 1) < 0)
        err(1, "cannot listen");

    int client = accept(door, NULL, NULL);

    for (int step = 0; step < ITERATIONS / PER_STEP; step++) {
        for (double *part = output; part < output + OUTPUT; part += OUTPUT / 100) {
            move(read, client, part, sizeof output / 100);
            move(write_some, file, part, sizeof output / 100);
        }
        move(write_some, client, output, 1);
    }
    return 0;
}

static int check(const char *channel)
{
    cairn_subscriber *in;

    OK(cairn_subscribe(channel, NULL, "look=on", &in));
    for (int step = 0; step < ITERATIONS / PER_STEP; step++) {
        OK(cairn_next_step(in, CAIRN_WAIT));
        OK(cairn_get(in, "field", CAIRN_FLOAT64, 1, NULL, NULL, output));
        for (int i = 0; i < OUTPUT; i++) {
            if (output[i] != (i ? i : step))
                errx(1, "step %d was staged wrong", step);
        }
    }
    return cairn_subscriber_close(in) != CAIRN_OK;
}

static void exchange(int rank)
{
    static char out[MESSAGE], in[MESSAGE];

    for (int i = 0; i < MESSAGES; i++)
        MPI_Sendrecv(out, MESSAGE, MPI_CHAR, !rank, 0, in, MESSAGE, MPI_CHAR, !rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void put(cairn_publisher *out, int rank)
{
    OK(cairn_begin_step(out, CAIRN_WAIT));
    if (rank == 0)
        OK(cairn_put(out, "field", CAIRN_FLOAT64, 1, &(size_t){OUTPUT}, NULL, NULL, output));
    OK(cairn_end_step(out));
}

/* Closing returns when the stager has every step safe. It leaves a log if that is not so. */
static double run(int rank, cairn_publisher *out, int server)
{
    double start = 0;
    char done;

    for (int i = 0; i < ITERATIONS; i++) {
        int step = i / PER_STEP;

        start = i == WARM_UP ? MPI_Wtime() : start;
        output[0] = step;
        if (i % PER_STEP == 0 && out)
            put(out, rank);
        if (i % PER_STEP == 0 && server >= 0) {
            move(write_some, server, output, sizeof output);
            move(read, server, &done, 1);
        }
        nanosleep(&(struct timespec){.tv_nsec = COMPUTING}, NULL);
        exchange(rank);
    }
    OK(cairn_publisher_close(out));
    if (access("run.cairnlog", F_OK) == 0)
        errx(1, "some steps were not drained");
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    cairn_publisher *out = NULL;
    int rank, server = -1;

    if (argc != 3)
        errx(2, "usage: staged none|channel|file|store|check NAME");
    if (strcmp(argv[1], "store") == 0 || strcmp(argv[1], "check") == 0)
        return (argv[1][0] == 's' ? store : check)(argv[2]);
    for (int i = 0; i < OUTPUT; i++)
        output[i] = i;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    struct sockaddr_in address = address_of(argv[2]);

    if (strcmp(argv[1], "channel") == 0)
        OK(cairn_mpi_publish("run", MPI_COMM_WORLD, NULL, &out));
    if (strcmp(argv[1], "file") == 0 && rank == 0 &&
        connect(server = socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address,
                sizeof address) < 0)
        err(1, "cannot reach the file server");

    double seconds = run(rank, out, server);

    if (rank == 0)
        printf("%.4f\n", seconds);
    return MPI_Finalize();
}
