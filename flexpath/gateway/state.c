/* What an outlet keeps on disk. For each reservoir, its directory has
 *
 *     ID.seats      a record file: what the reservoir asks for and knows, and then its seats
 *     ID.cairnlog   a channel's log, with the steps that wait and each seat's place in them
 *
 * A log without the first file has been set aside, and is left alone. */
#include "cm/base/log.h"
#include "ffs/file.h"
#include "flexpath/gateway/reservoir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".seats"
#define DRAFT ".new"

/* These two are stored, so a change makes a new version. */
typedef struct saved_reservoir {
    const char *run; /* empty until the channel has answered */
    const char *subscription, *ending;
    uint64_t anonymous, uncontrolled, kept, writers;
    uint64_t ended, end, status;
    uint64_t seats;
    uint64_t wants_size;
    const char *wants;
    uint64_t choice, past; /* version 1 ends before these */
} saved_reservoir;

typedef struct saved_seat {
    const char *ticket, *key, *name;
    uint64_t start; /* FP_NO_END if it has yet to be given a place */
    uint64_t vacant;
} saved_seat;

static cairn_type *reservoir_1_type, *reservoir_type, *seat_type;

static void make_types(void)
{
    static const cairn_field reservoir[] = {
        FP_FIELD(saved_reservoir, run, CAIRN_STRING),
        FP_FIELD(saved_reservoir, subscription, CAIRN_STRING),
        FP_FIELD(saved_reservoir, ending, CAIRN_STRING),
        FP_WORD(saved_reservoir, anonymous),
        FP_WORD(saved_reservoir, uncontrolled),
        FP_WORD(saved_reservoir, kept),
        FP_WORD(saved_reservoir, writers),
        FP_WORD(saved_reservoir, ended),
        FP_WORD(saved_reservoir, end),
        FP_WORD(saved_reservoir, status),
        FP_WORD(saved_reservoir, seats),
        FP_WORD(saved_reservoir, wants_size),
        FP_ARRAY(saved_reservoir, wants, CAIRN_UINT8, wants_size),
        FP_WORD(saved_reservoir, choice),
        FP_WORD(saved_reservoir, past),
    };
    static const cairn_field seat[] = {
        FP_FIELD(saved_seat, ticket, CAIRN_STRING),
        FP_FIELD(saved_seat, key, CAIRN_STRING),
        FP_FIELD(saved_seat, name, CAIRN_STRING),
        FP_WORD(saved_seat, start),
        FP_WORD(saved_seat, vacant),
    };

    if (cairn_type_create("cairn_reservoir_1", offsetof(saved_reservoir, choice), reservoir,
                          CM_COUNT(reservoir) - 2, &reservoir_1_type) == CAIRN_OK &&
        cairn_type_create("cairn_reservoir_2", sizeof(saved_reservoir), reservoir,
                          CM_COUNT(reservoir), &reservoir_type) == CAIRN_OK)
        (void)cairn_type_create("cairn_seat_1", sizeof(saved_seat), seat, CM_COUNT(seat),
                                &seat_type);
}

cairn_status fp_state_channel(const fp_reservoir *self, char path[PATH_MAX])
{
    return cm_path(path, "%s/%s", self->outlet->directory, self->id);
}

static cairn_status seats_path(const fp_reservoir *self, const char *more, char path[PATH_MAX])
{
    return cm_path(path, "%s/%s" SUFFIX "%s", self->outlet->directory, self->id, more);
}

static void remove_seats(const fp_reservoir *self)
{
    char path[PATH_MAX];

    if (seats_path(self, "", path) == CAIRN_OK)
        unlink(path);
}

/* Writing */

static cairn_status write_all(const fp_reservoir *self, cairn_record_writer *writer)
{
    saved_reservoir lead = {.run = self->run,
                            .subscription = self->terms.name,
                            .anonymous = self->anonymous,
                            .uncontrolled = self->uncontrolled,
                            .kept = self->kept,
                            .writers = self->writers,
                            .choice = self->choice,
                            .past = self->is_past,
                            .wants_size = self->wants.count,
                            .wants = self->wants.at};

    if (self->is_settled) {
        lead.ended = true;
        lead.end = self->end;
        lead.status = self->ending.status;
        lead.ending = self->ending.text;
    }
    cm_list_each (at, &self->seats)
        lead.seats++;
    CM_TRY(cairn_record_write(writer, reservoir_type, &lead));
    cm_list_each (at, &self->seats) {
        const fp_seat *seat = fp_seat_at(at);
        saved_seat saved = {seat->ticket, seat->key, seat->name,
                            seat->has_place ? fp_seat_position(seat) : FP_NO_END, seat->vacant};

        CM_TRY(cairn_record_write(writer, seat_type, &saved));
    }
    return CAIRN_OK;
}

cairn_status fp_state_save(const fp_reservoir *self)
{
    char path[PATH_MAX], draft[PATH_MAX];
    cairn_record_writer *writer;

    if (self->kept && fp_is_stateless(self))
        remove_seats(self);
    if (fp_is_stateless(self) || (!self->is_known && (self->run[0] || !self->terms.name[0])))
        return CAIRN_OK;
    CM_TRY(seats_path(self, "", path));
    CM_TRY(seats_path(self, DRAFT, draft));
    unlink(draft);
    CM_TRY(cairn_record_writer_open(draft, &writer));
    return fp_install_file(writer, write_all(self, writer), draft, path);
}

/* Removing */

void fp_state_remove(const fp_reservoir *self)
{
    char path[PATH_MAX];

    if (fp_state_channel(self, path) == CAIRN_OK)
        (void)fp_log_remove(path);
    remove_seats(self);
}

bool fp_state_has_steps(const fp_reservoir *self)
{
    uint64_t first = 0, end = 0;
    char path[PATH_MAX];
    fp_log *log = NULL;

    if (fp_state_channel(self, path) == CAIRN_OK && fp_log_open(path, NULL, &log) == CAIRN_OK)
        (void)fp_log_extent(log, &first, &end);
    fp_log_close(log);
    return first < end;
}

void fp_state_set_aside(const fp_reservoir *self)
{
    if (!fp_state_has_steps(self)) {
        fp_state_remove(self);
        return;
    }
    cm_say("channel \"%s\": steps of run %s that a remote subscriber left unread are set aside as "
           "the channel %s/%s; run=last reads them",
           self->outlet->source, self->run, self->outlet->directory, self->id);
    remove_seats(self);
}

/* Reading */

/* Fields that the record's version lacks are left as they are. Its texts last until the next read.
 */
static cairn_status read_one(cairn_record_reader *reader, const cairn_type *wanted,
                             const cairn_type *earlier, void *out)
{
    const cairn_type *type;
    const void *record;
    cairn_status status = cairn_record_read(reader, &type, &record);

    if (status == CAIRN_END)
        return cm_fail(CAIRN_CORRUPT, "it is cut short");
    CM_TRY(status);
    if (earlier && type->id == earlier->id)
        wanted = earlier;
    if (type->id != wanted->id || ffs_file_is_foreign(reader))
        return cm_fail(CAIRN_UNSUPPORTED, "it is from a later release of Cairn, or no gateway's");
    memcpy(out, record, wanted->size);
    return CAIRN_OK;
}

static const char *text_of(const char *text)
{
    return text ? text : "";
}

static cairn_status read_seat(fp_reservoir *self, cairn_record_reader *reader)
{
    saved_seat saved = {0};
    fp_seat *seat;

    CM_TRY(read_one(reader, seat_type, NULL, &saved));
    CM_TRY(fp_seat_create(self->outlet, text_of(saved.ticket), text_of(saved.key), &seat));
    fp_seat_join(seat, self);
    snprintf(seat->name, sizeof seat->name, "%s", text_of(saved.name));
    seat->has_place = saved.start != FP_NO_END;
    seat->start = seat->has_place ? saved.start : 0;
    seat->vacant = saved.vacant;
    fp_seat_await(seat, CM_FOREVER);
    return CAIRN_OK;
}

static cairn_status read_all(fp_reservoir *self, cairn_record_reader *reader)
{
    saved_reservoir saved = {0};

    CM_TRY(read_one(reader, reservoir_type, reservoir_1_type, &saved));
    snprintf(self->run, sizeof self->run, "%s", text_of(saved.run));
    CM_TRY(fp_terms_make(self->terms, saved.subscription, &self->terms));
    CM_TRY(fp_append(&self->wants, saved.wants, saved.wants_size));
    self->is_known = self->run[0];
    self->choice = CM_MIN(saved.choice, CM_RUN_LAST);
    self->is_past = saved.past;
    self->anonymous = saved.anonymous;
    self->uncontrolled = saved.uncontrolled;
    self->kept = saved.kept;
    self->writers = (uint32_t)saved.writers;
    self->is_settled = self->ended = saved.ended;
    self->end = saved.end;
    cm_fault_keep(&self->ending,
                  fp_raise(&(fp_signal){.status = (uint32_t)saved.status, .text = saved.ending}));
    for (uint64_t i = 0; i < saved.seats; i++)
        CM_TRY(read_seat(self, reader));
    return CAIRN_OK;
}

static cairn_status load(fp_outlet *outlet, const char *id)
{
    cairn_record_reader *reader;
    char path[PATH_MAX];
    fp_reservoir *self;

    CM_TRY(fp_reservoir_create(outlet, id, &self));
    CM_TRY(seats_path(self, "", path));

    cairn_status status = ffs_file_open_at(AT_FDCWD, path, &reader);

    if (status == CAIRN_OK) {
        status = read_all(self, reader);
        cairn_record_reader_close(reader);
    }
    if (status == CAIRN_OK)
        return status;
    return cm_fail(status == CAIRN_END ? CAIRN_CORRUPT : status,
                   "cannot read %s: %s; without that file the gateway starts, and the subscribers "
                   "that it lists lose their places",
                   path, cairn_last_error());
}

cairn_status fp_state_load(fp_outlet *outlet)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cairn_status status = CAIRN_OK;

    pthread_once(&once, make_types);
    if (!seat_type)
        return cm_fail_memory();
    if (mkdir(outlet->directory, S_IRWXU) < 0 && errno != EEXIST)
        return cm_fail_errno("cannot make %s", outlet->directory);

    DIR *listing = opendir(outlet->directory);

    if (!listing)
        return cm_fail_errno("cannot list %s", outlet->directory);
    for (const struct dirent *entry; status == CAIRN_OK && (entry = readdir(listing));) {
        if (fp_is_id(entry->d_name, SUFFIX))
            status = load(outlet, entry->d_name);
        else if (fp_is_id(entry->d_name, SUFFIX DRAFT))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    return status;
}
