#include "stones/overlay/directory.h"

#include "stones/overlay/claim.h"
#include "stones/overlay/papers.h"
#include "stones/overlay/roll.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CARD_PREFIX PAPER_PREFIX "node-"
#define NOTE_PREFIX PAPER_PREFIX "note-"

/* How long a node on another host is given to answer. A decision waits until dialling gives up. */
#define GLANCE (100 * CM_MILLISECOND)
#define LOOK CM_SECOND
#define DECISION (12 * CM_SECOND)
/* The lock's holder is asked only once it has kept it this long, or a crowd would ask each one. */
#define BRIEF_HOLD (500 * CM_MILLISECOND)
#define SHORTEST_PAUSE (200 * CM_MICROSECOND)
#define LONGEST_PAUSE (250 * CM_MILLISECOND)

struct directory {
    char *name;
    char path[PATH_MAX], lock_path[PATH_MAX], plan_path[PATH_MAX], stop_path[PATH_MAX];
    cm_settings settings;
    unsigned generation;
    roll roll;
    int lock; /* a claim, or -1 */

    pthread_mutex_t marking; /* guards the rest */
    int claim;               /* on this process's card, or -1 */
    char card_path[PATH_MAX];
    node_card card;
};

cairn_status directory_open(const char *name, const cm_settings *settings, directory **made)
{
    directory *self = malloc(sizeof *self);

    *made = NULL;
    if (!self)
        return cm_fail_memory();
    *self = (directory){.settings = *settings,
                        .generation = cm_fork_generation,
                        .lock = -1,
                        .marking = PTHREAD_MUTEX_INITIALIZER,
                        .claim = -1};
    roll_init(&self->roll, settings);

    cairn_status status = cm_path_absolute(name, &self->name);

    if (status == CAIRN_OK && (cm_path(self->path, "%s.run", self->name) ||
                               cm_path(self->lock_path, "%s/" PAPER_PREFIX "lock", self->path) ||
                               cm_path(self->plan_path, "%s/" PAPER_PREFIX "plan", self->path) ||
                               cm_path(self->stop_path, "%s/" PAPER_PREFIX "stop", self->path)))
        status = CAIRN_LIMIT;
    if (status == CAIRN_OK)
        *made = self;
    else
        directory_close(self);
    return status;
}

/* A forked child has none of the descriptors, and their numbers may mean something else by now. */
static void drop_card(directory *self)
{
    if (self->generation != cm_fork_generation)
        return;
    pthread_mutex_lock(&self->marking);
    cm_fd_close(self->claim);
    self->claim = -1;
    pthread_mutex_unlock(&self->marking);
}

cairn_status directory_open_again(const directory *self, directory **made)
{
    return directory_open(self->name, &self->settings, made);
}

void directory_close(directory *self)
{
    if (!self)
        return;
    drop_card(self);
    directory_unlock(self);
    roll_close(&self->roll);
    free(self->name);
    free(self);
}

static cairn_status or_not_running(const directory *self, cairn_status status)
{
    if (status == CAIRN_NOT_FOUND)
        cm_set_error("the overlay %s is not running", self->name);
    return status;
}

/* Cards. The lock's file is one too. */

static node_card own_card(const char *contact)
{
    node_card card = {.state = CAIRN_NODE_RUNNING, .pid = getpid()};

    gethostname(card.host, sizeof card.host - 1);
    snprintf(card.contact, sizeof card.contact, "%s", contact ? contact : "");
    return card;
}

static cairn_status draft_card(const directory *self, const node_card *card, char draft[PATH_MAX])
{
    parcel out = {0};
    uint64_t id;

    CM_TRY(cm_random(&id, sizeof id));
    parcel_put_number(&out, id);
    parcel_put_text(&out, card->host);
    parcel_put_number(&out, (uint64_t)card->pid);
    parcel_put_text(&out, card->contact);
    parcel_put_number(&out, card->done);
    parcel_put_number(&out, card->state == CAIRN_NODE_LEFT);

    cairn_status status = paper_draft(self->path, &out, draft);

    parcel_clear(&out);
    return status;
}

typedef struct card_judge {
    claim_judge base;
    directory *directory;
    cm_time patience;   /* negative if nobody is to be asked */
    bool wants_answers; /* silence is not taken for life */
    node_card card;
} card_judge;

static void take_text(parcel *in, char *out, size_t size)
{
    const char *text = parcel_take_text(in);

    snprintf(out, size, "%s", text ? text : "");
}

static cairn_status read_card(claim_judge *base, const char *path, int fd)
{
    node_card *card = &((card_judge *)base)->card;
    parcel in = {0};
    cairn_status status = paper_read_open(path, fd, &in);

    if (status == CAIRN_OK) {
        uint64_t id = parcel_take_number(&in);

        take_text(&in, card->host, sizeof card->host);
        card->pid = (int64_t)parcel_take_number(&in);
        take_text(&in, card->contact, sizeof card->contact);
        card->done = parcel_take_number(&in);
        card->state = parcel_take_number(&in) ? CAIRN_NODE_LEFT : CAIRN_NODE_RUNNING;
        memcpy(base->holder.host, card->host, sizeof card->host);
        base->holder.pid = card->pid;
        if (in.fault.status == CAIRN_OK)
            snprintf(base->holder.id, sizeof base->holder.id, "%" PRIx64, id);
    }
    parcel_clear(&in);
    return status;
}

static cairn_status ask_holder(claim_judge *base)
{
    const card_judge *judge = (card_judge *)base;

    if (judge->card.state == CAIRN_NODE_LEFT)
        return CAIRN_END;
    if (judge->patience < 0)
        return CAIRN_OK;

    cairn_status answer = roll_ask(&judge->directory->roll, judge->card.contact, judge->patience);

    if (answer != CAIRN_TIMED_OUT)
        return answer;
    return judge->wants_answers ? CAIRN_END : CAIRN_OK;
}

static card_judge judge_with(directory *self, cm_time patience)
{
    return (card_judge){
        .base = {.read = read_card, .ask = ask_holder}, .directory = self, .patience = patience};
}

static cairn_status judge_node(card_judge *judge, const char *path)
{
    cairn_status status = claim_inspect(&judge->base, path);

    if (status != CAIRN_OK)
        judge->card = (node_card){.state = CAIRN_NODE_ABSENT};
    else if (judge->card.state == CAIRN_NODE_RUNNING && !judge->base.holder.lives)
        judge->card.state = CAIRN_NODE_FAILED;
    return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
}

static cairn_status find_paper(const directory *self, const char *prefix, const char *node,
                               char path[PATH_MAX])
{
    char name[NAME_MAX + sizeof "%00"];
    size_t size = (size_t)snprintf(name, sizeof name, "%s", prefix);

    for (const char *at = node; *at && size <= NAME_MAX; at++)
        size += (size_t)snprintf(name + size, sizeof name - size,
                                 strchr(PAPER_PLAIN, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    if (size > NAME_MAX)
        return cm_fail(CAIRN_LIMIT, "the name of the node \"%.32s...\" is too long for a file's",
                       node);
    return cm_path(path, "%s/%s", self->path, name);
}

cairn_status directory_look(directory *self, const char *node, node_card *card)
{
    card_judge judge = judge_with(self, LOOK);
    char path[PATH_MAX];

    *card = (node_card){.state = CAIRN_NODE_ABSENT};
    CM_TRY(find_paper(self, CARD_PREFIX, node, path));

    cairn_status status = papers_check_directory(self->path);

    if (status != CAIRN_OK)
        return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
    CM_TRY(judge_node(&judge, path));
    *card = judge.card;
    return CAIRN_OK;
}

/* A card that cannot be read may be a running node's. */
static cairn_status stop_at_running(const char *path, void *arg)
{
    card_judge *judge = arg;
    cairn_status status = judge_node(judge, path);

    if (judge->card.state == CAIRN_NODE_RUNNING)
        return CAIRN_IN_USE;
    return status == CAIRN_INVALID ? CAIRN_OK : status;
}

/* The first pass leaves its questions open, so hosts that are down are waited for all at once. */
bool directory_has_running_node(directory *self)
{
    card_judge hasty = judge_with(self, GLANCE), thorough = judge_with(self, DECISION);

    hasty.wants_answers = true;

    cairn_status status = papers_each(self->path, CARD_PREFIX, stop_at_running, &hasty);

    if (status == CAIRN_OK)
        status = papers_each(self->path, CARD_PREFIX, stop_at_running, &thorough);
    return status != CAIRN_OK && status != CAIRN_NOT_FOUND;
}

/* The new card is locked before it has the name, and the old one until it has lost it. */
static cairn_status put_card(directory *self, const node_card *card)
{
    char draft[PATH_MAX];
    int earlier = self->claim;

    CM_TRY(draft_card(self, card, draft));
    CM_TRY(claim_replace(self->card_path, draft, &self->claim));
    cm_fd_close(earlier);
    self->card = *card;
    return CAIRN_OK;
}

cairn_status directory_claim(directory *self, const char *node, const char *contact)
{
    card_judge judge = judge_with(self, DECISION);
    node_card card = own_card(contact);
    char path[PATH_MAX];

    CM_TRY(find_paper(self, CARD_PREFIX, node, path));
    CM_TRY(judge_node(&judge, path));
    if (judge.card.state == CAIRN_NODE_RUNNING)
        return cm_fail(CAIRN_IN_USE,
                       "the node \"%s\" of %s is running already, as process %" PRId64 " on %s",
                       node, self->name, judge.card.pid, judge.card.host);
    pthread_mutex_lock(&self->marking);
    memcpy(self->card_path, path, sizeof path);

    cairn_status status = put_card(self, &card);

    pthread_mutex_unlock(&self->marking);
    return status;
}

static cairn_status mark(directory *self, const uint64_t *done, bool left)
{
    cairn_status status;

    pthread_mutex_lock(&self->marking);

    node_card card = self->card;

    if (done)
        card.done = *done;
    if (left)
        card.state = CAIRN_NODE_LEFT;
    if (self->claim < 0 || self->generation != cm_fork_generation)
        status = cm_fail(CAIRN_INVALID, "this process is no node of %s", self->name);
    else if (!claim_is_at(self->card_path, self->claim))
        status = cm_fail(CAIRN_NOT_FOUND, "this node's card, %s, has been removed or replaced",
                         self->card_path);
    else
        status = put_card(self, &card);
    pthread_mutex_unlock(&self->marking);
    return status;
}

cairn_status directory_mark_done(directory *self, uint64_t version)
{
    return mark(self, &version, false);
}

cairn_status directory_mark_left(directory *self)
{
    return mark(self, NULL, true);
}

cairn_status directory_write_note(directory *self, const char *name, const parcel *note)
{
    char path[PATH_MAX];

    CM_TRY(find_paper(self, NOTE_PREFIX, name, path));
    return paper_write(self->path, path, note);
}

cairn_status directory_read_note(directory *self, const char *name, parcel *note)
{
    char path[PATH_MAX];

    *note = (parcel){0};
    CM_TRY(find_paper(self, NOTE_PREFIX, name, path));
    return paper_read(path, note);
}

/* The lock */

typedef struct lock_wait {
    card_judge judge;
    node_card card;
    bool create;
    claim_holder holder; /* the last that was seen */
    cm_time start, held_since;
    cairn_status status; /* CAIRN_IN_USE until the wait is over */
    cm_loop loop;
    cm_timer retry;
} lock_wait;

/* Looking comes first, since it costs the file system far less than trying does. */
static cairn_status take_lock(lock_wait *wait)
{
    directory *self = wait->judge.directory;
    claim_judge *judge = &wait->judge.base;
    char draft[PATH_MAX];

    wait->judge.patience = -1;

    cairn_status status = claim_inspect(judge, self->lock_path);

    if (status != CAIRN_OK && status != CAIRN_NOT_FOUND)
        return status;
    if (status == CAIRN_OK && strcmp(judge->holder.id, wait->holder.id) != 0) {
        wait->holder = judge->holder;
        wait->held_since = cm_now();
    }
    if (status == CAIRN_OK && cm_now() - wait->held_since >= BRIEF_HOLD) {
        wait->judge.patience = 0;
        claim_inspect(judge, self->lock_path);
    }
    if (judge->holder.lives)
        return CAIRN_IN_USE;
    CM_TRY(draft_card(self, &wait->card, draft));
    return claim_take(judge, self->lock_path, draft, &self->lock);
}

/* The holder may remove the directory, or our draft, at any moment. Then we start again. */
static cairn_status try_lock(lock_wait *wait)
{
    const directory *self = wait->judge.directory;

    if (wait->create && mkdir(self->path, 0700) != 0 && errno != EEXIST)
        return cm_fail_errno("cannot make the directory %s", self->path);

    cairn_status status = papers_check_directory(self->path);

    if (status == CAIRN_NOT_FOUND && !wait->create)
        return status;
    if (status == CAIRN_OK)
        status = take_lock(wait);
    return status == CAIRN_NOT_FOUND ? CAIRN_IN_USE : status;
}

/* A long wait means a crowd, so the pauses grow with it; they are random, to spread the crowd. */
static void retry_later(lock_wait *wait)
{
    cm_time now = cm_now();
    cm_time span = CM_MIN(SHORTEST_PAUSE + (now - wait->start) / 4, LONGEST_PAUSE);
    uint32_t chance = UINT32_MAX / 2;

    (void)cm_random(&chance, sizeof chance);
    cm_timer_start(&wait->loop, &wait->retry, now + chance % span);
}

static void retry(cm_timer *timer)
{
    lock_wait *wait = CM_OWNER(timer, lock_wait, retry);

    wait->status = try_lock(wait);
    if (wait->status == CAIRN_IN_USE)
        retry_later(wait);
}

static bool is_over(void *arg)
{
    return ((const lock_wait *)arg)->status != CAIRN_IN_USE;
}

static void describe_holder(void *arg, char *out, size_t size)
{
    const lock_wait *wait = arg;
    const char *name = wait->judge.directory->name;

    if (wait->holder.id[0])
        snprintf(out, size, "process %" PRId64 " on %s, which is joining, leaving or changing %s",
                 wait->holder.pid, wait->holder.host, name);
    else
        snprintf(out, size, "other processes that are joining, leaving or changing %s", name);
}

/* It has a loop of its own, so as to time out and to speak as every other wait does. */
static cairn_status await_lock(lock_wait *wait, double timeout)
{
    const cm_settings *settings = &wait->judge.directory->settings;
    cm_wait until = {.done = is_over,
                     .describe = describe_holder,
                     .arg = wait,
                     .timeout = cm_timeout(timeout, settings->timeout),
                     .patience = settings->patience};

    CM_TRY(cm_loop_init(&wait->loop, &(cm_node_settings){.progress = CM_PROGRESS_MANUAL}));
    cm_loop_lock(&wait->loop);
    wait->retry.fire = retry;
    retry_later(wait);

    cairn_status status = cm_loop_wait(&wait->loop, &until);

    cm_timer_stop(&wait->retry);
    cm_loop_unlock(&wait->loop);
    cm_loop_stop(&wait->loop);
    cm_loop_destroy(&wait->loop);
    return status == CAIRN_OK ? wait->status : status;
}

cairn_status directory_lock(directory *self, const char *contact, bool create, double timeout)
{
    lock_wait wait = {.judge = judge_with(self, -1),
                      .card = own_card(contact),
                      .create = create,
                      .start = cm_now()};

    wait.status = try_lock(&wait);

    cairn_status status = wait.status == CAIRN_IN_USE ? await_lock(&wait, timeout) : wait.status;

    /* Our draft may be all that kept the last node from removing the directory. */
    if (status == CAIRN_OK && !create && access(self->plan_path, F_OK) != 0 && errno == ENOENT &&
        !directory_has_running_node(self)) {
        directory_remove(self);
        status = CAIRN_NOT_FOUND;
    }
    return or_not_running(self, status);
}

void directory_unlock(directory *self)
{
    int lock = self->lock;

    self->lock = -1;
    if (self->generation == cm_fork_generation)
        claim_give_up(self->lock_path, lock);
}

cairn_status directory_reset(directory *self)
{
    drop_card(self);
    return papers_remove(self->path, self->lock_path);
}

/* The directory stays if a user's files are in it, or if a joiner has got there meanwhile. */
void directory_remove(directory *self)
{
    (void)directory_reset(self);
    directory_unlock(self);
    rmdir(self->path);
}

/* The plan, and the order to stop */

cairn_status directory_write_plan(directory *self, const parcel *plan, uint64_t version)
{
    parcel out = {0};

    CM_TRY(parcel_status(plan));
    parcel_put_number(&out, version);
    parcel_put_bytes(&out, plan->bytes.at, plan->bytes.count);

    cairn_status status = paper_write(self->path, self->plan_path, &out);

    parcel_clear(&out);
    return status;
}

static cairn_status take_plan(const directory *self, parcel *in, parcel *plan, uint64_t *version)
{
    size_t size;

    CM_TRY(papers_check_directory(self->path));
    CM_TRY(paper_read(self->plan_path, in));
    *version = parcel_take_number(in);

    const void *bytes = parcel_take_bytes(in, &size);

    if (!bytes)
        return cm_fail(CAIRN_CORRUPT, "%s is cut short", self->plan_path);
    CM_TRY(CM_RESERVE(&plan->bytes, size + 1));
    memcpy(plan->bytes.at, bytes, size);
    plan->bytes.count = size;
    return CAIRN_OK;
}

cairn_status directory_read_plan(directory *self, parcel *plan, uint64_t *version)
{
    parcel in = {0};

    *plan = (parcel){0};

    cairn_status status = take_plan(self, &in, plan, version);

    parcel_clear(&in);
    return or_not_running(self, status);
}

cairn_status directory_mark_stopping(directory *self)
{
    cairn_status status = papers_check_directory(self->path);

    if (status == CAIRN_OK)
        status = paper_write(self->path, self->stop_path, &(parcel){0});
    return or_not_running(self, status);
}

bool directory_is_stopping(directory *self)
{
    return paper_read(self->stop_path, NULL) == CAIRN_OK;
}
