#include "ffs/file/survey.h"

enum {
    /* Following a few frames costs less than searching back through one large record. */
    FRAMES_BEFORE_SEARCH = 256,
    SEARCH_STEP = 16 << 10,
};

static const ffs_place first_place = {FFS_FILE_HEADER, 0};

/* Whether the file's bytes are to blame, and not the system. */
static bool is_unreadable(cairn_status status)
{
    return status == CAIRN_END || status == CAIRN_CORRUPT || status == CAIRN_UNSUPPORTED;
}

static cairn_status read_index_at(ffs_frames *frames, uint64_t offset, ffs_index *index)
{
    ffs_outline outline;

    CM_TRY(ffs_input_expect(&frames->input, offset, FFS_FRAME_HEADER + FFS_MAX_INDEX));
    CM_TRY(ffs_frames_outline(frames, offset, &outline));
    return ffs_frames_read_index(frames, &outline, index);
}

/* Finds the last sound index that starts from `floor` up to `end`, or gives CAIRN_END. What a
 * record holds is never taken for one: an index has the file's random salt, and its own offset. */
static cairn_status search_back(ffs_frames *frames, uint64_t floor, uint64_t end, ffs_index *index)
{
    uint8_t wanted[FFS_INDEX_SIGN], chunk[SEARCH_STEP + FFS_INDEX_SIGN];

    ffs_index_sign(wanted, frames->salt);
    while (frames->has_salt && end > floor) {
        size_t size = CM_MIN(end - floor, SEARCH_STEP);

        end -= size;
        CM_TRY(ffs_input_read(&frames->input, end, chunk, size + sizeof wanted));
        for (const uint8_t *at; (at = memrchr(chunk, wanted[0], size));) {
            size = (size_t)(at - chunk);
            if (memcmp(at, wanted, sizeof wanted) != 0)
                continue;

            cairn_status status = read_index_at(frames, end + size, index);

            if (!is_unreadable(status))
                return status;
        }
    }
    return CAIRN_END;
}

/* Reads the index at `offset` or, if that is damaged, the last sound one before it. */
static cairn_status follow_link(ffs_frames *frames, uint64_t offset, ffs_index *index)
{
    cairn_status status = read_index_at(frames, offset, index);

    return is_unreadable(status) ? search_back(frames, FFS_FILE_HEADER, offset, index) : status;
}

/* A type that cannot be read spoils only its own records. */
static cairn_status excuse_type(ffs_survey *survey, cairn_status status)
{
    if (status == CAIRN_CORRUPT || status == CAIRN_UNSUPPORTED || status == CAIRN_LIMIT)
        cm_fault_keep(&survey->bad_type, status);
    else if (status != CAIRN_END)
        return status;
    return CAIRN_OK;
}

/* Reads the index's types that lie from `floor` up to `*ceiling`, and lowers that past them, so
 * that no byte is read twice whatever the index claims. */
static cairn_status read_listed_types(ffs_survey *survey, ffs_frames *frames,
                                      const ffs_index *index, uint64_t floor, uint64_t *ceiling)
{
    for (size_t i = index->type_count; i-- > 0 && index->types[i] >= floor;) {
        ffs_outline outline;
        cairn_status status = ffs_frames_outline(frames, index->types[i], &outline);

        if (status == CAIRN_OK && outline.end <= *ceiling) {
            *ceiling = outline.start;
            status = ffs_frames_read_type(frames, &outline);
        }
        CM_TRY(excuse_type(survey, status));
    }
    return CAIRN_OK;
}

static void note_index(ffs_survey *survey, ffs_place place)
{
    survey->end = survey->last_index = place;
    survey->marks.count = 0;
}

/* Moves the survey on to the file's last index, if there is one ahead of it. */
static cairn_status leap(ffs_survey *survey, ffs_frames *frames)
{
    uint64_t floor = survey->end.offset, size = frames->input.tail.size;
    uint64_t end = CM_MIN(frames->input.tail.zeros_from, size - CM_MIN(size, FFS_FRAME_HEADER));
    ffs_index index;
    cairn_status status = search_back(frames, floor, end, &index);

    if (status != CAIRN_OK)
        return status == CAIRN_END ? CAIRN_OK : status;

    ffs_place last = index.place;

    for (uint64_t ceiling = last.offset; status == CAIRN_OK;) {
        CM_TRY(read_listed_types(survey, frames, &index, floor, &ceiling));
        status =
            index.older_types < floor ? CAIRN_END : follow_link(frames, index.older_types, &index);
    }
    if (status != CAIRN_END)
        return status;
    note_index(survey, last);
    return CAIRN_OK;
}

static cairn_status take_in(ffs_survey *survey, ffs_frames *frames, const ffs_outline *outline)
{
    ffs_index index;

    CM_TRY(ffs_frames_verify(frames, outline, false));
    if (outline->frame.kind == FFS_FRAME_TYPE)
        return excuse_type(survey, ffs_frames_read_type(frames, outline));
    if (outline->frame.kind == FFS_FRAME_RECORD) {
        if (survey->end.number % FFS_STRETCH_RECORDS == 0)
            CM_TRY(CM_PUSH(&survey->marks, (ffs_place){outline->start, survey->end.number}));
        survey->end = (ffs_place){outline->end, survey->end.number + 1};
    } else if (outline->frame.kind == FFS_FRAME_INDEX) {
        cairn_status status = ffs_frames_read_index(frames, outline, &index);

        if (status == CAIRN_OK)
            note_index(survey, index.place);
        return is_unreadable(status) ? CAIRN_OK : status;
    }
    return CAIRN_OK;
}

/* Follows at most `most` frames towards `goal`. CAIRN_END if it stops short of both that and
 * `size`, which is where the file ended when the survey set out. */
static cairn_status walk(ffs_survey *survey, ffs_frames *frames, uint64_t goal, uint64_t size,
                         uint64_t most)
{
    ffs_outline outline;

    survey->whole = survey->end.offset;
    for (; survey->end.number <= goal && survey->whole < size; survey->whole = outline.end) {
        if (most-- == 0)
            return CAIRN_END;
        CM_TRY(ffs_frames_outline(frames, survey->whole, &outline));
        CM_TRY(take_in(survey, frames, &outline));
    }
    return CAIRN_OK;
}

cairn_status ffs_survey_extend(ffs_survey *survey, ffs_frames *frames, uint64_t goal)
{
    ffs_input_forget(&frames->input);
    CM_TRY(ffs_input_find_tail(&frames->input));
    if (survey->end.offset == 0) {
        cairn_status status = ffs_frames_check_header(frames);

        if (status != CAIRN_OK)
            return status == CAIRN_END ? CAIRN_OK : status;
        survey->end = first_place;
    }

    uint64_t size = frames->input.tail.size;
    cairn_status status = walk(survey, frames, goal, size, FRAMES_BEFORE_SEARCH);

    if (!is_unreadable(status))
        return status;
    CM_TRY(leap(survey, frames));
    status = walk(survey, frames, goal, size, UINT64_MAX);
    return status == CAIRN_END ? CAIRN_OK : status;
}

/* Moves `*place` on to the frame of record `number`. */
static cairn_status walk_to(ffs_frames *frames, uint64_t number, ffs_place *place)
{
    for (ffs_outline outline;; place->offset = outline.end) {
        cairn_status status = ffs_frames_outline(frames, place->offset, &outline);

        if (status == CAIRN_END)
            return ffs_frames_damaged(frames, place->offset, "records that it had are missing");
        CM_TRY(status);
        if (outline.frame.kind != FFS_FRAME_RECORD)
            continue;
        if (place->number == number)
            return CAIRN_OK;
        place->number++;
    }
}

/* The furthest link that is still beyond record `number`, or 0. */
static uint64_t link_towards(const ffs_index *index, uint64_t number)
{
    for (size_t i = 0; i < ffs_index_link_count(index); i++) {
        if (index->links[i].number > number)
            return index->links[i].offset;
    }
    return 0;
}

static cairn_status look_up(ffs_frames *frames, uint64_t offset, uint64_t number, ffs_place *place)
{
    ffs_index index;
    cairn_status status;

    while ((status = follow_link(frames, offset, &index)) == CAIRN_OK &&
           index.place.number > number) {
        uint64_t first = index.place.number - index.record_count;

        if (number >= first) {
            *place = (ffs_place){index.base + index.starts[number - first], number};
            return CAIRN_OK;
        }
        offset = link_towards(&index, number);
    }
    if (status != CAIRN_OK && status != CAIRN_END)
        return status;
    /* The index of its stretch is damaged. */
    *place = status == CAIRN_OK ? index.place : first_place;
    return walk_to(frames, number, place);
}

cairn_status ffs_survey_locate(const ffs_survey *survey, ffs_frames *frames, uint64_t number,
                               ffs_place near, ffs_place *place)
{
    const ffs_place *marks = survey->marks.at;

    if (number < survey->last_index.number)
        return look_up(frames, survey->last_index.offset, number, place);
    if (survey->marks.count && marks[0].number <= number)
        *place = marks[(number - marks[0].number) / FFS_STRETCH_RECORDS];
    else
        *place = survey->last_index;
    if (near.number > place->number && near.number <= number)
        *place = near;
    return walk_to(frames, number, place);
}

cairn_status ffs_survey_resume(const ffs_survey *survey, ffs_frames *frames, ffs_index *index)
{
    ffs_outline outline;

    *index = (ffs_index){0};
    if (survey->last_index.offset) {
        CM_TRY(read_index_at(frames, survey->last_index.offset, index));
        ffs_index_advance(index);
    }
    for (uint64_t at = CM_MAX(survey->last_index.offset, FFS_FILE_HEADER); at < survey->whole;
         at = outline.end) {
        CM_TRY(ffs_frames_outline(frames, at, &outline));
        CM_TRY(ffs_frames_verify(frames, &outline, true));
        if (frames->has_salt && !ffs_index_add(index, outline.frame.kind, at))
            return ffs_frames_damaged(frames, at, "an index is missing");
    }
    return CAIRN_OK;
}

void ffs_survey_clear(ffs_survey *survey)
{
    free(survey->marks.at);
    cm_fault_clear(&survey->bad_type);
}
