/* The names that this process has met. They are never forgotten, so finding one takes no lock. */
#include "stones/evpath/attributes/attributes.h"

#include <stdio.h>

enum {
    BUCKETS = 1024
};

typedef struct entry {
    struct entry *next;
    atom_t atom;
    atomic_bool disputed;
    char name[];
} entry;

static entry *_Atomic buckets[BUCKETS];

/* FNV-1a. Programs take 0 and -1 to mean that there is no atom yet. */
static atom_t hash(const char *name)
{
    uint32_t value = 2166136261U;

    for (; *name; name++)
        value = (value ^ (uint8_t)*name) * 16777619U;
    return (atom_t)(value % INT32_MAX + 1);
}

static entry *find(atom_t atom)
{
    entry *next = buckets[(unsigned)atom % BUCKETS];

    while (next && next->atom != atom)
        next = next->next;
    return next;
}

atom_t attr_atom_from_string(const char *name)
{
    if (!name)
        return 0;

    atom_t atom = hash(name);
    entry *known = find(atom);

    if (known && strcmp(known->name, name) != 0 && !atomic_exchange(&known->disputed, true))
        ev_say("the attributes \"%s\" and \"%s\" have the same atom; rename one", known->name,
               name);
    if (known || !(known = ev_allocate(sizeof *known + strlen(name) + 1)))
        return atom;

    entry *_Atomic *bucket = &buckets[(unsigned)atom % BUCKETS];

    known->atom = atom;
    memcpy(known->name, name, strlen(name) + 1);
    while (!atomic_compare_exchange_weak(bucket, &known->next, known))
        continue;
    return atom;
}

char *attr_string_from_atom(atom_t atom)
{
    const entry *known = find(atom);

    return known ? ev_copy_text(known->name) : NULL;
}

const char *ev_atom_name(atom_t atom, char spare[EV_ATOM_TEXT])
{
    const entry *known = find(atom);

    if (known && known->name[0] && known->name[0] != '#')
        return known->name;
    snprintf(spare, EV_ATOM_TEXT, "#%d", atom);
    return spare;
}

atom_t ev_atom_named(const char *name)
{
    return name[0] == '#' ? (atom_t)strtol(name + 1, NULL, 10) : attr_atom_from_string(name);
}
