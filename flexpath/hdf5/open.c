/* Opening a file: as it is on disk, as a tree of this program's, or as a step of another's. */
#include "flexpath/hdf5/connector.h"

#include "flexpath/hdf5/reader.h"

#include <pthread.h>
#include <string.h>

static cm_list files = {&files, &files}; /* the streamed ones that are open */
static bool watching;

typedef struct opening {
    const char *path;
    unsigned flags;
    hid_t fcpl, fapl, dxpl; /* there is an fcpl only for creating */
    vol_file *file;
    void *under;
} opening;

static void abandon_files(void)
{
    cm_list_each (at, &files) {
        CM_OWNER(at, vol_file, link)->unpublished = false;
        CM_OWNER(at, vol_file, link)->superseded = true;
        cm_list_remove(at);
    }
}

static void disown(void)
{
    abandon_files();
    vol_writers_disown();
    vol_readers_disown();
}

/* HDF5 closes what a program leaves open, but only once too little of it works to publish. */
static void close_what_is_left(void)
{
    ssize_t count = cm_list_empty(&files) ? 0 : H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL);
    hid_t *ids = count > 0 ? calloc((size_t)count, sizeof *ids) : NULL;

    count = ids ? H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_ALL, (size_t)count, ids) : 0;
    while (count-- > 0)
        if (H5Iget_type(ids[count]) != H5I_DATATYPE || H5Tcommitted(ids[count]) > 0)
            while (H5Iis_valid(ids[count]) > 0 && H5Idec_ref(ids[count]) > 0)
                continue;
    free(ids);
}

static void finish(void *unused)
{
    (void)unused;
    if (!vol_ranks_deserted())
        close_what_is_left();
    abandon_files();
    vol_readers_close();
    vol_writers_close();
    vol_ranks_forget();
    watching = false;
}

static cairn_status watch_process(void)
{
    static bool watching_forks;

    if (!watching)
        VOL_HDF5(H5atclose(finish, NULL));
    watching = true;
    watching_forks = watching_forks || pthread_atfork(NULL, NULL, disown) == 0;
    return CAIRN_OK;
}

/* Programs often close a file and forget one of its objects. */
static cairn_status publish_forgotten(void)
{
    cm_list_each (at, &files) {
        vol_file *file = CM_OWNER(at, vol_file, link);

        if (file->file_handles == 0 && !file->real && file->ranks.size == 1)
            CM_TRY(vol_file_publish(file));
    }
    return CAIRN_OK;
}

static vol_file *find_open(const vol_file *like)
{
    cm_list_each (at, &files) {
        vol_file *file = CM_OWNER(at, vol_file, link);

        if (strcmp(file->name.path, like->name.path) == 0 && !file->superseded &&
            (!file->foreign || (file->file_handles > 0 && file->ranks.size == like->ranks.size)))
            return file;
    }
    return NULL;
}

static cairn_status open_natively(opening *self, const char *path, unsigned flags, hid_t fapl)
{
    self->under = self->fcpl
                      ? vol_native->file_cls.create(path, flags, self->fcpl, fapl, self->dxpl, NULL)
                      : vol_native->file_cls.open(path, flags, fapl, self->dxpl, NULL);
    return vol_from_hdf5(self->under ? 0 : -1);
}

static cairn_status open_real(opening *self)
{
    self->file->real = true;
    return open_natively(self, self->path, self->flags, self->fapl);
}

static cairn_status pass_through(opening *self)
{
    vol_file_release(self->file);
    self->file = NULL;
    return open_natively(self, self->path, self->flags, self->fapl);
}

static cairn_status open_tree(opening *self)
{
    vol_file *file = self->file;
    unsigned flags = self->fcpl     ? H5F_ACC_RDWR | H5F_ACC_CREAT | H5F_ACC_TRUNC
                     : file->writer ? H5F_ACC_RDWR
                                    : H5F_ACC_RDONLY;
    H5F_close_degree_t degree = H5F_CLOSE_DEFAULT;
    vol_access access;
    cairn_status status = vol_access_prepare(
        &access, file->name.path, self->fcpl ? NULL : &file->version->image, flags, self->fapl);

    H5Pget_fclose_degree(self->fapl, &degree);
    file->strong = degree == H5F_CLOSE_STRONG;
    if (status == CAIRN_OK)
        status = open_natively(self, access.name, flags, access.fapl);
    vol_close(access.fapl);
    return status;
}

/* `held` is the version to go on from, if there is one. */
static cairn_status open_for_writing(opening *self, vol_version *held)
{
    vol_file *file = self->file;

    if (file->name.only_read)
        return cm_fail(CAIRN_INVALID, "CAIRN_HDF5_READ says that \"%s\" is only read", self->path);
    if (self->flags & H5F_ACC_SWMR_WRITE && file->name.route == VOL_TO_MEMORY)
        return vol_refuse("SWMR");
    CM_TRY(vol_writer_open(&file->name, &file->ranks, &file->writer));
    if (held)
        file->version = vol_version_hold(held);
    else
        CM_TRY(vol_version_create(vol_base_name(file->name.path), &file->version));
    CM_TRY(file->name.route == VOL_TO_BOTH ? open_real(self) : open_tree(self));
    if (!held)
        vol_writer_forget(file->writer, &file->name);
    file->version->epoch++;
    file->unpublished = true;
    return CAIRN_OK;
}

static cairn_status create(opening *self)
{
    vol_file *file = self->file, *open = find_open(file);

    if (open && (open->real || (open->file_handles > 0 && !open->foreign)))
        return cm_fail(CAIRN_IN_USE, "unable to truncate \"%s\", which is already open",
                       self->path);
    if (self->flags & H5F_ACC_EXCL && vol_was_written(&file->name))
        return vol_fail_exists(self->path);
    CM_TRY(open_for_writing(self, NULL));
    if (open)
        open->superseded = true;
    return CAIRN_OK;
}

static cairn_status open_again(opening *self, vol_file *open)
{
    H5VL_file_specific_args_t again = {H5VL_FILE_REOPEN, .args.reopen = {&self->under}};

    if (self->flags & H5F_ACC_RDWR && !open->writer && !open->foreign)
        return cm_fail(CAIRN_IN_USE, "\"%s\" is already open for read-only", self->path);
    VOL_HDF5(vol_native->file_cls.specific(vol_file_anchor(open), &again, self->dxpl, NULL));
    vol_file_release(self->file);
    self->file = open;
    open->unpublished |= open->writer && self->flags & H5F_ACC_RDWR;
    return CAIRN_OK;
}

/* Whether a real file is as this program left it, so that what it holds of it still counts. */
static bool is_unchanged(const vol_file *file, const vol_version *held)
{
    bool same = held && vol_identity_holds(&held->real, file->name.path);

    vol_ranks_broadcast(&file->ranks, &same, sizeof same);
    return same;
}

static bool has_memory_only_datasets(const vol_version *version)
{
    size_t cursor = 0;

    for (const vol_dataset *dataset; (dataset = cm_map_next(&version->datasets, &cursor));)
        if (dataset->route == VOL_TO_MEMORY)
            return true;
    return false;
}

/* To say that it is missing would make a program that appends start it afresh. */
static cairn_status fail_unheld(const opening *self)
{
    if (vol_was_written(&self->file->name))
        return cm_fail(CAIRN_LIMIT,
                       "this program has streamed \"%s\", and no longer holds it; to open it "
                       "again, name it in CAIRN_HDF5_BOTH",
                       self->path);
    return vol_fail_missing("this program writes the series \"%s\", and has not written \"%s\"",
                            self->file->name.channel, self->path);
}

static cairn_status open_own(opening *self, const vol_writer *writer)
{
    vol_file *file = self->file;
    vol_version *held = vol_writer_held(writer, &file->name);
    bool writing = self->flags & H5F_ACC_RDWR, alike = writer->ranks == file->ranks.size;

    if (file->name.route == VOL_TO_BOTH) {
        if (writing && alike)
            return open_for_writing(self, is_unchanged(file, held) ? held : NULL);
        if (writing)
            vol_say("what one rank alone adds to \"%s\" goes to disk, and is not streamed",
                    self->path);
        if (writing || writer->ranks > 1 || !is_unchanged(file, held) ||
            !has_memory_only_datasets(held))
            return pass_through(self);
    }
    if (!held)
        return fail_unheld(self);
    if (writing) {
        CM_TRY(open_for_writing(self, held));
    } else {
        file->version = vol_version_hold(held);
        CM_TRY(open_tree(self));
    }
    return file->ranks.size > 1 ? vol_share(held, NULL, &file->ranks) : CAIRN_OK;
}

static cairn_status open_foreign(opening *self)
{
    vol_file *file = self->file;
    bool real = file->name.route == VOL_TO_BOTH;

    /* This is how a program finds out whether to create a file or to add to it. */
    if (self->flags & H5F_ACC_RDWR && !file->name.only_read &&
        !vol_reader_expects(&file->name, &file->ranks, false))
        return real
                   ? open_for_writing(self, NULL)
                   : vol_fail_missing("no running program streams \"%s\". To wait for one, open it "
                                      "read-only, or name it in CAIRN_HDF5_READ",
                                      self->path);

    cairn_status status = vol_reader_open(&file->name, &file->ranks, &file->version);

    if (status == CAIRN_NOT_FOUND && real)
        return pass_through(self);
    CM_TRY(status);
    file->foreign = true;
    return open_tree(self);
}

static cairn_status open_streamed(opening *self)
{
    vol_file *file = self->file;
    hbool_t saved = true;

    if (H5Pget_driver(self->fapl) == H5FD_CORE)
        H5Pget_fapl_core(self->fapl, NULL, &saved);
    if (!saved) /* it is no file at all */
        return pass_through(self);
    CM_TRY(vol_ranks_open(self->fapl, &file->ranks));
    CM_TRY(watch_process());
    CM_TRY(publish_forgotten());
    if (self->fcpl)
        return create(self);

    vol_file *open = find_open(file);
    const vol_writer *writer = vol_writer_find(&file->name);

    if (open && vol_file_anchor(open))
        return open_again(self, open);
    if (writer && (writer->ranks == file->ranks.size || file->ranks.size == 1))
        return open_own(self, writer);
    return !writer && file->ranks.size == 1 && vol_was_written(&file->name) ? fail_unheld(self)
                                                                            : open_foreign(self);
}

static cairn_status route(opening *self)
{
    vol_name name;

    CM_TRY(vol_name_resolve(self->path, &name));
    if (name.route == VOL_TO_DISK)
        return open_natively(self, self->path, self->flags, self->fapl);
    if (!(self->file = calloc(1, sizeof *self->file)))
        return cm_fail_memory();
    self->file->name = name;
    cm_list_init(&self->file->anchors);
    CM_TRY(open_streamed(self));
    if (!self->file || cm_listed(&self->file->link))
        return CAIRN_OK;

    H5VL_file_get_args_t ask = {H5VL_FILE_GET_FILENO, .args.get_fileno = {&self->file->number}};

    cm_list_append(&files, &self->file->link);
    return vol_from_hdf5(vol_native->file_cls.get(self->under, &ask, self->dxpl, NULL));
}

static void *open_file(opening *self)
{
    if (!vol_start())
        return NULL;

    cairn_status status = route(self);

    if (status == CAIRN_OK)
        return vol_adopt(self->file, self->under, H5I_FILE);
    if (self->under)
        vol_native->file_cls.close(self->under, self->dxpl, NULL);
    if (self->file)
        vol_file_release(self->file);
    vol_report(status);
    return NULL;
}

void *vol_file_create(const char *path, unsigned flags, hid_t fcpl, hid_t fapl, hid_t dxpl,
                      void **request)
{
    (void)request;
    return open_file(&(opening){path, flags, fcpl, fapl, .dxpl = dxpl});
}

void *vol_file_open(const char *path, unsigned flags, hid_t fapl, hid_t dxpl, void **request)
{
    (void)request;
    return open_file(&(opening){path, flags, .fapl = fapl, .dxpl = dxpl});
}

herr_t vol_file_by_name(H5VL_file_specific_args_t *args, hid_t dxpl)
{
    bool deleting = args->op_type == H5VL_FILE_DELETE;
    const char *path = deleting ? args->args.del.filename : args->args.is_accessible.filename;
    vol_name name;

    if (!vol_start() || vol_report(vol_name_resolve(path, &name)) < 0)
        return -1;
    if (name.route != VOL_TO_MEMORY)
        return vol_native->file_cls.specific(NULL, args, dxpl, NULL);

    vol_writer *writer = vol_writer_find(&name);

    if (deleting)
        vol_writer_forget(writer, &name);
    if (!deleting)
        *args->args.is_accessible.accessible =
            writer || vol_was_written(&name)
                ? vol_was_written(&name)
                : name.only_read || vol_reader_expects(&name, &(vol_ranks){.size = 1}, true);
    return 0;
}
