/* A store's events on disk: record files named PATH.NUMBER, each of which holds the events from
 * that number on. Files are few, and one goes when all its events have been acknowledged. */
#ifndef STONES_SPOOL_H
#define STONES_SPOOL_H

#include "cm/base/array.h"
#include "ffs/file.h"
#include "stones/event.h"

typedef struct spool_file {
    uint64_t first;
    uint64_t bytes;
} spool_file;

typedef struct spool {
    int dir; /* what a relative `path` starts from */
    char *path;
    CM_ARRAY(spool_file) files;
    uint64_t end; /* the number after the last event that was written */
    uint64_t bytes;
    cairn_record_writer *writer; /* of the last file */
    uint64_t sharers;            /* how many spools, like this one, write to its disk */
    uint64_t disk_allowance;     /* what may be written before the disk is looked at again */
} spool;

/* Fails unless a new spool can be written at `path`: its directory is there, and no earlier one. */
cairn_status spool_check_unused(const char *path);

/* Splits a file's name into the length of the spool's name and its first number. */
bool spool_parse_name(const char *name, size_t *length, uint64_t *first);

/* CAIRN_LIMIT unless `size` more bytes stay within `limit`, and leave the disk with `reserve` bytes
 * for each sharer, and a little more. */
cairn_status spool_check_room(spool *self, uint64_t size, uint64_t limit, uint64_t reserve);
/* Writes the event under its number, starting a new file if the last has `file_size` bytes. */
cairn_status spool_append(spool *self, const cairn_event *event, uint64_t file_size);
/* For one with no files: takes those that `left` lists, and removes any from `end` on. */
void spool_take_over(spool *self, spool *left);
/* Removes the files whose events all come before `floor`. */
void spool_trim(spool *self, uint64_t floor);
/* Puts every file on stable storage. It touches no node, so it needs no lock. */
cairn_status spool_sync(const spool *self);
/* Frees the spool, and leaves its files. */
void spool_close(spool *self);

/* Writes one event, with its attachments. */
cairn_status spool_write_event(cairn_record_writer *writer, const cairn_event *event);
/* Reads the next event, and at most `max_attachments` of its attachments, into `pool`. */
cairn_status spool_read_event(cairn_record_reader *reader, cairn_node *node, cm_pool *pool,
                              size_t max_attachments, cairn_event **event);

/* A place in a spool. Zeroed, it is nowhere. Moving on to the next event is what it does fast. */
typedef struct spool_cursor {
    cairn_record_reader *reader;
    uint64_t file; /* the first number in its file */
} spool_cursor;

/* The number after the last whole event in its files; 0 if it has none that can be opened. */
uint64_t spool_find_end(const spool *self);
/* Reads event `number` as spool_read_event does; CAIRN_END if it is not there, or not whole. */
cairn_status spool_read(spool_cursor *cursor, const spool *self, uint64_t number, cairn_node *node,
                        cm_pool *pool, size_t max_attachments, cairn_event **event);
void spool_cursor_close(spool_cursor *cursor);

#endif
