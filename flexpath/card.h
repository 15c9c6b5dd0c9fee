/* The contact record, NAME.cairn, by which a live publisher is found; and the card that it holds.
 * Its publisher keeps it locked, and the kernel unlocks it however that ends. */
#ifndef FLEXPATH_CARD_H
#define FLEXPATH_CARD_H

#include "cm/base/path.h"
#include "cm/base/settings.h"
#include "flexpath/wire.h"

#define FP_CONTACT_SUFFIX ".cairn"

/* Fills in a card for a new run of this process. */
cairn_status fp_card_init(fp_card *card, uint64_t ranks);

/* `path` is relative to `dir`. CAIRN_NOT_FOUND if there is no file; CAIRN_END if it is cut short.
 */
cairn_status fp_card_read(int dir, const char *path, fp_card *card);
/* Creates `path`. */
cairn_status fp_card_write(const char *path, const fp_card *card, bool sync);

/* These take a channel's absolute path. */

cairn_status fp_contact_read(const char *channel, fp_card *card);
/* Whether the record is locked. Some file systems do not show other hosts' locks. */
bool fp_contact_is_locked(const char *channel);

/* Asks a card's publisher how it is, and gives it two seconds. The texts of `answer` are NULL. */
cairn_status fp_contact_probe(const fp_card *card, const cm_settings *settings, fp_welcome *answer);

/* A record for a publisher's root, and what takes its answer; that keeps the node's lock. */
typedef struct fp_question {
    const cairn_type *type;
    const void *record;
    const cairn_type *answer_type;
    cairn_status (*take)(const void *record, void *arg);
    void *arg;
    const cm_settings *settings; /* NULL for the environment's, and a wait of two seconds */
} fp_question;

/* The same for any question, and a name as the user gave it. It reads `card` first. CAIRN_NOT_FOUND
 * if there is no live publisher. */
cairn_status fp_channel_ask(const char *name, fp_card *card, const fp_question *question);

/* Publishes the card, in place of a stale one. `*claim` is a descriptor to keep until the name is
 * given up. CAIRN_IN_USE if a live publisher has the name. */
cairn_status fp_contact_claim(const char *channel, const fp_card *card, const cm_settings *settings,
                              int *claim);
void fp_contact_give_up(const char *channel, int claim);

#endif
