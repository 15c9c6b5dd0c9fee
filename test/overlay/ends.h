/* Sources and sinks under test, on one node and with no overlay around them. */
#ifndef TEST_OVERLAY_ENDS_H
#define TEST_OVERLAY_ENDS_H

#include "stones/define/recipe.h"
#include "test/cm/solo.h"

/* Definitions can name these types. */
void rig_open(const char *types, const char *settings);
/* Returns what closing the node gives. */
cairn_status rig_close(void);
cairn_node *rig_node(void);
const cairn_type *rig_type(const char *name);

typedef enum rig_mode {
    RIG_RUNNING,
    RIG_CHECKING,
    RIG_RESUMING,
} rig_mode;

/* Gives no stone while it is checking. */
cairn_status try_define(const char *definition, rig_mode mode, cairn_stone **stone);
cairn_stone *define(const char *definition);
/* Links a source to a sink, which then ends when that has. `errors` may be NULL. */
void feed(cairn_stone *from, cairn_stone *to, cairn_stone *errors);
/* Defines two stones, and waits until the second has had all that the first gives. */
void copy(const char *source, const char *sink);

void stop(cairn_stone *source);
/* Ends a sink, behind what it has been given. */
void end_sink(cairn_stone *sink);
/* Waits until the stone has ended, and has written all that it has. */
void await_end(cairn_stone *stone);
cairn_stone_info info_of(cairn_stone *stone);

void put_file(const char *path, const char *text);
/* It is valid until the next call. A file that is not there is empty. */
const char *text_in(const char *path);
size_t lines_in(const char *path);
#define assert_file(path, text) assert_string_equal(text_in(path), text)

#endif
