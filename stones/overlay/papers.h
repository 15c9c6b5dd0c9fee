/* Papers: the files in an overlay's directory. Each is a line that gives the format's version, and
 * then a parcel. It is written as a draft, and gets its name only when it is whole.
 *
 * The directory may hold a user's files too, and those are never changed or removed. */
#ifndef STONES_PAPERS_H
#define STONES_PAPERS_H

#include "cm/base/path.h"
#include "stones/define/parcel.h"

/* A paper's name is this prefix, and then only plain characters, '%' and '+'. */
#define PAPER_PREFIX "cairn-"
#define PAPER_PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Fails unless it is a real directory that only this user can write to. CAIRN_NOT_FOUND if there
 * is nothing of that name. */
cairn_status papers_check_directory(const char *directory);

/* Writes a new file, which only this user can read. CAIRN_NOT_FOUND if the directory has gone. */
cairn_status paper_draft(const char *directory, const parcel *contents, char draft[PATH_MAX]);
/* Writes a draft and renames it, unless what is at `path` is no paper. */
cairn_status paper_write(const char *directory, const char *path, const parcel *contents);

/* Reads into an empty parcel, which stays empty if a crash cut the first line short. CAIRN_INVALID
 * if the file is no paper, and CAIRN_UNSUPPORTED if it is of another version. */
cairn_status paper_read_open(const char *path, int fd, parcel *contents);
/* The same, and CAIRN_NOT_FOUND if there is no file. With no `contents`, it only checks. */
cairn_status paper_read(const char *path, parcel *contents);

/* Calls `visit` with the path of each file that has a paper's name and starts with `prefix`, until
 * that returns other than CAIRN_OK. */
cairn_status papers_each(const char *directory, const char *prefix,
                         cairn_status (*visit)(const char *path, void *arg), void *arg);
/* Removes every paper but the one at `spared`. */
cairn_status papers_remove(const char *directory, const char *spared);

#endif
