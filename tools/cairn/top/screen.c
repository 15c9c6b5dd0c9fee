#include "screen.h"

#include "../command.h"
#include "../text.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[?25h\033[?1049l"

enum {
    /* The title and the footer. */
    FIXED_LINES = 2
};

static const char *const styles[] = {
    [PLAIN] = "", [HEADING] = "7", [FAINT] = "2", [WARNING] = "33", [ALARM] = "1;31"};

static struct termios usual;
static bool has_keys;
static volatile sig_atomic_t is_open;
static long scrolled; /* lines that are above the screen */

bool screen_is_usable(void)
{
    const char *kind = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

/* These two are safe in a signal handler. */
static void take_terminal(void)
{
    struct termios keys = usual;

    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    is_open = write(STDOUT_FILENO, ENTER, sizeof ENTER - 1) > 0;
}

void screen_close(void)
{
    if (!is_open)
        return;
    is_open = false;
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    (void)!write(STDOUT_FILENO, LEAVE, sizeof LEAVE - 1);
}

/* The signal takes its usual effect with the terminal given back. Only a stop returns from that. */
static void on_signal(int number)
{
    struct sigaction ours;
    sigset_t only;
    int saved = errno;
    bool was_open = is_open;

    if (number == SIGWINCH)
        return;
    screen_close();
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    sigaction(number, &ours, NULL);
    if (was_open)
        take_terminal();
    errno = saved;
}

void screen_open(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    static char frame[1 << 16];

    setvbuf(stdout, frame, _IOFBF, sizeof frame);
    has_keys = tcgetattr(STDIN_FILENO, &usual) == 0;
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  NULL);
    atexit(screen_close);
    take_terminal();
}

static struct winsize screen_size(void)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        return (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

size_t screen_width(void)
{
    return screen_size().ws_col;
}

static long page_height(struct winsize size)
{
    return size.ws_row > FIXED_LINES ? size.ws_row - FIXED_LINES : 1;
}

static void draw_line(struct winsize size, long number, line l)
{
    const char *plain = getenv("NO_COLOR");
    size_t taken, bytes = fitting_bytes(l.text, size.ws_col, &taken);

    if (plain && *plain && l.style >= WARNING)
        l.style = PLAIN;
    if (number < size.ws_row)
        printf("\033[%ld;1H\033[2K\033[%sm%.*s%*s\033[m", number + 1, styles[l.style], (int)bytes,
               l.text, l.style == HEADING ? (int)(size.ws_col - taken) : 0, "");
}

void screen_draw(const sheet *s, size_t rows)
{
    struct winsize size = screen_size();
    long height = page_height(size), body = (long)s->count - 1;

    if (scrolled > body - height)
        scrolled = body - height;
    if (scrolled < 0)
        scrolled = 0;

    draw_line(size, 0, s->lines[0]);
    for (long i = 0; i < height; i++) {
        long shown = i == 0 && height > 1 && scrolled < (long)rows ? 0 : scrolled + i;

        draw_line(size, 1 + i, shown < body ? s->lines[1 + shown] : (line){"", PLAIN});
    }

    char *footer = body <= height ? format_text("q quits")
                                  : format_text("q quits; arrows scroll (lines %ld-%ld of %ld)",
                                                scrolled + 1, scrolled + height, body);

    draw_line(size, 1 + height, (line){footer, FAINT});
    free(footer);
    fflush(stdout);
}

/* Returns the length of the key that `typed` starts with. */
static size_t scroll_by_key(const char *typed)
{
    static const struct {
        const char *key;
        int lines, pages;
    } keys[] = {
        {"j", 1, 0},
        {"\033[B", 1, 0},
        {"\033OB", 1, 0},
        {"k", -1, 0},
        {"\033[A", -1, 0},
        {"\033OA", -1, 0},
        {" ", 0, 1},
        {"\033[6~", 0, 1},
        {"b", 0, -1},
        {"\033[5~", 0, -1},
        {"G", INT_MAX, 0},
        {"\033[F", INT_MAX, 0},
        {"\033[4~", INT_MAX, 0},
        {"g", INT_MIN, 0},
        {"\033[H", INT_MIN, 0},
        {"\033[1~", INT_MIN, 0},
    };
    /* A heading that stays in place hides one line of each page. */
    long page = page_height(screen_size()) - 1;

    for (size_t i = 0; i < COUNT(keys); i++) {
        if (strncmp(typed, keys[i].key, strlen(keys[i].key)) == 0) {
            scrolled += keys[i].lines + keys[i].pages * page;
            return strlen(keys[i].key);
        }
    }
    return 1;
}

bool screen_wait(double timeout)
{
    struct pollfd input = {.fd = has_keys ? STDIN_FILENO : -1, .events = POLLIN};
    char typed[64] = "";

    if (poll(&input, 1, timeout > 0 ? (int)(timeout * 1000) + 1 : 0) <= 0)
        return true;
    if (read(STDIN_FILENO, typed, sizeof typed - 1) <= 0)
        return false;
    for (const char *at = typed; *at; at += scroll_by_key(at)) {
        if (*at == 'q')
            return false;
    }
    return true;
}
