#include "flexpath/hdf5/reader.h"

#include <cairn/manage.h>

#include <stdio.h>
#include <string.h>

enum {
    MOST_READERS = 256,
    MOST_HOLDING = 8, /* readers that keep a closed file's step, in case it is opened again */
    MOST_SHELVED = 1024,
    MOST_SHELVED_BYTES = 256 << 20,
};

/* What the steps so far say of the producer. */
typedef enum habit {
    UNKNOWN,
    NUMBERS_ITS_FILES,
    REWRITES,
} habit;

typedef struct reader {
    cm_list link;
    char channel[PATH_MAX];
    int ranks;
    cairn_subscriber *in;
    char run[32];
    bool lost;
    habit habit;
    uint64_t rises; /* from one file's number to the next's */
    bool falls;

    uint64_t steps;           /* one more than the number of the last that was reached */
    char name[NAME_MAX + 1];  /* of the file in that one */
    vol_version *current;     /* NULL between steps */
    bool opened;              /* whether the program has been given it */
    char given[NAME_MAX + 1]; /* the name that it last opened */
    vol_version *last;        /* what it was last given, while that can be given again */

    cm_list shelf; /* files that were passed over on the way to another */
    size_t shelved, shelved_bytes;
    bool said_full, said_later;
} reader;

static cm_list readers = {&readers, &readers}; /* the first was used last */

static reader *find(const vol_name *name, int ranks)
{
    cm_list_each (at, &readers) {
        reader *self = CM_OWNER(at, reader, link);

        if (self->ranks == ranks && strcmp(self->channel, name->channel) == 0)
            return self;
    }
    return NULL;
}

static bool is_open(const reader *self)
{
    return self->current->references > (self->last == self->current ? 2 : 1);
}

static bool fits_on_shelf(reader *self)
{
    self->current->counted_bytes = vol_step_bytes(self->current);
    return self->shelved < MOST_SHELVED &&
           self->current->counted_bytes <= MOST_SHELVED_BYTES - self->shelved_bytes;
}

static bool shelve(reader *self)
{
    if (!self->said_later && strcmp(self->given, self->name) == 0) {
        vol_say("\"%s\" was closed again after the version that this program read; opening it "
                "again gives the next",
                self->name);
        self->said_later = true;
    }
    if (fits_on_shelf(self)) {
        self->shelved++;
        self->shelved_bytes += self->current->counted_bytes;
        cm_list_append(&self->shelf, &vol_version_hold(self->current)->link);
        return true;
    }
    if (!self->said_full)
        vol_say("channel \"%s\": \"%s\" was not opened before a later file, and is dropped, as "
                "others will be",
                self->channel, self->current->name);
    self->said_full = true;
    return false;
}

/* With `keep`, the file can be given again. */
static cairn_status leave_step(reader *self, bool keep)
{
    vol_version *version = self->current;
    cairn_status status = CAIRN_OK;

    if (!version)
        return CAIRN_OK;
    if (self->opened ? keep || is_open(self) : shelve(self)) {
        status = vol_step_detach(version);
    } else if (self->last == version) {
        vol_version_release(self->last);
        self->last = NULL;
    }
    self->current = NULL;
    vol_version_release(version);
    CM_TRY(status);
    return vol_from_cairn(cairn_finish_step(self->in));
}

static cairn_status enter_step(reader *self)
{
    cairn_step_info step;

    VOL_CAIRN(cairn_inquire_step(self->in, &step));
    snprintf(self->run, sizeof self->run, "%s", step.run);
    CM_TRY(vol_step_receive(self->in, self->channel, &self->current));
    if (self->name[0] && step.number >= self->steps) {
        int order = vol_compare_names(self->name, self->current->name);

        self->rises += order < 0;
        self->falls |= order > 0;
        if (self->habit != REWRITES)
            self->habit = strcmp(self->name, self->current->name) ? NUMBERS_ITS_FILES : REWRITES;
    }
    snprintf(self->name, sizeof self->name, "%s", self->current->name);
    self->steps = step.number + 1;
    self->opened = false;
    return CAIRN_OK;
}

static bool has_run(const char *channel, const vol_ranks *ranks, bool from_log, const char *but)
{
    cairn_channel_info info;
    bool yes =
        ranks->rank == 0 && cairn_channel_inspect(channel, &info) == CAIRN_OK &&
        strcmp(info.run, but) != 0 &&
        (info.state == CAIRN_CHANNEL_LIVE ||
         (from_log && (info.state == CAIRN_CHANNEL_UNREAD || info.state == CAIRN_CHANNEL_KEPT)));

    vol_ranks_broadcast(ranks, &yes, sizeof yes);
    return yes;
}

/* A run that has ended is followed by the next, if that has begun. */
static cairn_status next_step(reader *self, const vol_ranks *ranks)
{
    for (;;) {
        if (!self->in)
            CM_TRY(vol_ranks_subscribe(ranks, self->channel, &self->in));

        cairn_status status = vol_from_cairn(cairn_next_step(self->in, CAIRN_WAIT));
        bool over = status == CAIRN_END || (status == CAIRN_PEER_LOST && self->lost);

        self->lost = status == CAIRN_PEER_LOST;
        if (!over || !has_run(self->channel, ranks, true, self->run))
            return status == CAIRN_OK ? enter_step(self) : status;
        cairn_subscriber_close(self->in);
        self->in = NULL;
        self->steps = 0;
        self->name[0] = '\0';
        self->habit = UNKNOWN;
    }
}

static cairn_status give(reader *self, vol_version *found, vol_version **version)
{
    *version = vol_version_hold(found);
    vol_version_hold(found);
    vol_version_release(self->last);
    self->last = found;
    snprintf(self->given, sizeof self->given, "%s", found->name);
    self->opened |= found == self->current;
    return CAIRN_OK;
}

static vol_version *take_from_shelf(reader *self, const char *wanted)
{
    cm_list_each (at, &self->shelf) {
        vol_version *version = CM_OWNER(at, vol_version, link);

        if (strcmp(version->name, wanted) == 0) {
            cm_list_remove(at);
            self->shelved--;
            self->shelved_bytes -= version->counted_bytes;
            return version;
        }
    }
    return NULL;
}

/* Looks for a file among the earlier steps, if the producer keeps them. */
static cairn_status seek_back(reader *self, const char *wanted, bool *found)
{
    uint64_t first, end, step = self->steps;
    const char *name;

    if (step == 0 || cairn_kept_steps(self->in, CAIRN_WAIT, &first, &end) != CAIRN_OK)
        return CAIRN_OK;

    bool resume = self->current && !self->opened;

    self->opened = true; /* it need not be shelved, since it can be sought */
    CM_TRY(leave_step(self, false));
    while (step > first && !*found) {
        VOL_CAIRN(cairn_seek_step(self->in, --step, CAIRN_WAIT));
        *found = cairn_get_string(self->in, STEP_FILE, &name) == CAIRN_OK && !strcmp(name, wanted);
    }
    if (!*found)
        VOL_CAIRN(cairn_seek_step(self->in, self->steps - 1, CAIRN_WAIT));
    return *found || resume ? enter_step(self) : CAIRN_OK;
}

/* A later file than the one wanted ends the search if the numbers are known to rise, or else if
 * going on would drop it. */
static bool is_worth_passing(reader *self, const char *wanted)
{
    bool rising = self->rises >= 2 && !self->falls;

    if (strcmp(self->name, wanted) == 0)
        return false;
    return vol_compare_names(self->name, wanted) < 0 || (!rising && fits_on_shelf(self));
}

/* Goes on until the file comes, or will not, or the run ends. */
static cairn_status advance(reader *self, const char *wanted, const vol_ranks *ranks, bool again)
{
    while (!self->current || self->opened || (!again && is_worth_passing(self, wanted))) {
        CM_TRY(leave_step(self, again));
        CM_TRY(next_step(self, ranks));
    }
    return CAIRN_OK;
}

static cairn_status choose(reader *self, const vol_name *name, const vol_ranks *ranks,
                           vol_version **version)
{
    const char *wanted = vol_base_name(name->path);
    vol_version *shelved = take_from_shelf(self, wanted);
    bool again = self->last && strcmp(self->last->name, wanted) == 0 && self->habit != REWRITES;

    if (shelved) {
        give(self, shelved, version);
        vol_version_release(shelved);
        return CAIRN_OK;
    }
    if (again && self->habit == NUMBERS_ITS_FILES)
        return give(self, self->last, version);

    cairn_status status = advance(self, wanted, ranks, again);
    bool found = status == CAIRN_OK && strcmp(self->name, wanted) == 0;

    if (status != CAIRN_OK && status != CAIRN_END)
        return status;
    if (!found && again)
        return give(self, self->last, version);
    if (status == CAIRN_END && self->habit == REWRITES && strcmp(self->name, wanted) == 0) {
        (void)vol_fail_missing(
            "the producer of \"%s\" has ended, and its last version has been read", name->given);
        return CAIRN_END;
    }
    if (!found)
        CM_TRY(seek_back(self, wanted, &found));
    if (found)
        return give(self, self->current, version);
    if (status == CAIRN_END)
        return vol_fail_missing("the producer has ended, and \"%s\" is not among its unread files",
                                name->given);
    return vol_fail_missing("\"%s\" was not written, or has been read or dropped: the series is at "
                            "\"%s\". With CAIRN_KEEP=on a producer keeps every file",
                            name->given, self->name);
}

static void close_reader(reader *self)
{
    if (self->current && self->opened)
        (void)leave_step(self, false);
    cm_list_each (at, &self->shelf)
        vol_version_release(CM_OWNER(at, vol_version, link));
    vol_version_release(self->current);
    vol_version_release(self->last);
    cairn_subscriber_close(self->in);
    cm_list_remove(&self->link);
    free(self);
}

void vol_readers_tidy(void)
{
    size_t count = 0;

    cm_list_each (at, &readers) {
        reader *self = CM_OWNER(at, reader, link);

        count++;
        if (self->current && self->opened && !is_open(self) &&
            (self->habit == REWRITES || count > MOST_HOLDING))
            (void)leave_step(self, false);
    }
}

static cairn_status create(const vol_name *name, int ranks, reader **made)
{
    size_t count = 0;

    cm_list_each (at, &readers)
        if (CM_OWNER(at, reader, link)->ranks == ranks && ++count >= MOST_READERS)
            close_reader(CM_OWNER(at, reader, link));
    if (!(*made = calloc(1, sizeof **made)))
        return cm_fail_memory();
    memcpy((*made)->channel, name->channel, PATH_MAX);
    (*made)->ranks = ranks;
    cm_list_init(&(*made)->shelf);
    if (vol_identity_of(name->path).size > 0 &&
        (name->route == VOL_TO_MEMORY ||
         !has_run(name->channel, &(vol_ranks){.size = 1}, true, "")))
        vol_say("\"%s\" is streamed; to read the one on disk, leave it out of the patterns",
                name->given);
    return CAIRN_OK;
}

cairn_status vol_reader_open(const vol_name *name, const vol_ranks *ranks, vol_version **version)
{
    reader *self = find(name, ranks->size);

    if (!self)
        CM_TRY(create(name, ranks->size, &self));
    cm_list_remove(&self->link);
    cm_list_append(readers.next, &self->link);
    return choose(self, name, ranks, version);
}

bool vol_reader_expects(const vol_name *name, const vol_ranks *ranks, bool from_log)
{
    return find(name, ranks->size) || has_run(name->channel, ranks, from_log, "");
}

void vol_readers_close(void)
{
    cm_list_each (at, &readers)
        close_reader(CM_OWNER(at, reader, link));
}

void vol_readers_disown(void)
{
    cm_list_init(&readers);
}
