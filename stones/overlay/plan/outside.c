/* Stones that would get in each other's way outside the graph. */
#include "stones/overlay/plan/checker.h"

#include "cm/base/path.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct claims {
    checker *checker;
    const vertex *stone; /* whose turn it is */
    const vertex *reads_stdin, *writes_stdout;
    cm_map paths; /* to the first stone that uses each */
} claims;

/* Names a file the same however its path is spelt: by the nearest part of the path that exists, and
 * the rest. Returns false for a device such as /dev/null, which any number can share. */
static bool identify(const char *path, char out[PATH_MAX + 64])
{
    char part[PATH_MAX];
    struct stat file = {0};
    size_t length = strlen(path);

    snprintf(part, sizeof part, "%s", path);
    while (stat(part, &file) != 0 && strrchr(part, '/')) {
        length = (size_t)(strrchr(part, '/') - part);
        part[length] = '\0';
    }
    snprintf(out, PATH_MAX + 64, "%ju:%ju%s", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
             path + length);
    return !S_ISCHR(file.st_mode);
}

static bool reads(const checker *c, const vertex *stone)
{
    return finding_of(c, stone)->maker->source;
}

static cairn_status claim_path(claims *all, const outline *path)
{
    checker *c = all->checker;
    char identity[PATH_MAX + 64];

    if (path->text[0] != '/' || !identify(path->text, identity))
        return CAIRN_OK;

    const vertex *other = cm_map_get_name(&all->paths, identity);

    if (!other) {
        const char *kept = cm_arena_text(&c->arena, identity, strlen(identity));

        return kept ? cm_map_put_name(&all->paths, kept, (void *)all->stone) : cm_fail_memory();
    }
    if (reads(c, other) && reads(c, all->stone))
        return CAIRN_OK;
    return checker_blame(c, &path->at, "\"%s\" %s what \"%s\" %s; %s", name_of(all->stone),
                         reads(c, all->stone) ? "reads" : "writes", name_of(other),
                         reads(c, other) ? "reads" : "writes",
                         reads(c, other) || reads(c, all->stone)
                             ? "give one of them another path"
                             : "give one of them another path, or link both streams to one stone");
}

static cairn_status claim_paths(outline *owner, outline *paths, void *all)
{
    (void)owner;
    for (size_t i = 0; i < outline_length(paths); i++)
        CM_TRY(claim_path(all, outline_at(paths, i)));
    return CAIRN_OK;
}

static cairn_status claim_streams(claims *all, const recipe *made)
{
    const vertex *stone = all->stone;

    if (made->uses_stdin && !all->reads_stdin)
        all->reads_stdin = stone;
    if (made->uses_stdout && !all->writes_stdout)
        all->writes_stdout = stone;
    if (made->uses_stdin && all->reads_stdin != stone)
        return outline_fail(&made->main->at,
                            "\"%s\" reads standard input, as \"%s\" does; one stone can read it, "
                            "and be linked to several",
                            name_of(stone), name_of(all->reads_stdin));
    if (made->uses_stdout && strcmp(stone->node, all->writes_stdout->node) != 0)
        return outline_fail(&made->main->at,
                            "\"%s\" writes standard output on the node \"%s\", and \"%s\" on "
                            "\"%s\", so their lines could be mixed; put them on one node",
                            name_of(stone), stone->node, name_of(all->writes_stdout),
                            all->writes_stdout->node);
    return CAIRN_OK;
}

cairn_status check_outside(checker *c)
{
    claims all = {.checker = c};
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; status == CAIRN_OK && i < c->wiring.count; i++) {
        const recipe *made = c->graph->stones[i].recipe;

        all.stone = c->wiring.order[i];
        if (made)
            status = checker_note(c, claim_streams(&all, made));
        if (status == CAIRN_OK && c->findings[i].expanded)
            status = plan_each_value(&c->findings[i].definition, RECIPE_PATH, claim_paths, &all);
    }
    cm_map_free(&all.paths);
    return status;
}
