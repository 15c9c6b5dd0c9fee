#include "cm/fabric/module.h"

#include "cm/base/environment.h"
#include "cm/base/thread.h"
#include "cm/placement.h"

#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define NOT_BUILT "this build of Cairn does not have it"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static char home[PATH_MAX]; /* the folder of the file that holds this code */
static bool in_program;     /* that file is a test, which has libcairn's code linked into it */

static void find_home(void)
{
    Dl_info self;

    in_program = !dladdr(home, &self) || !strstr(self.dli_fname, "libcairn.so");
    if (realpath(in_program ? "/proc/self/exe" : self.dli_fname, home))
        *strrchr(home, '/') = '\0';
}

static bool is_in(const char *folder, const char *below, const char *name, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%scairn-%s.so", folder, below, name) < PATH_MAX &&
           access(path, R_OK) == 0;
}

/* An installed module is below libcairn, and one that is only built is beside it. */
static bool find_module(const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];

    pthread_once(&once, find_home);
    if (!in_program)
        return is_in(home, "cairn/", name, path) || is_in(home, "", name, path);
    memcpy(folder, home, sizeof folder);
    for (char *end; (end = strrchr(folder, '/')); *end = '\0') {
        if (snprintf(path, PATH_MAX, "%s/libcore.la", folder) < PATH_MAX && access(path, F_OK) == 0)
            return is_in(folder, ".libs/", name, path);
    }
    return false;
}

static bool has_entries(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;

    if (!folder)
        return false;
    while ((entry = readdir(folder)) && entry->d_name[0] == '.')
        continue;
    closedir(folder);
    return entry != NULL;
}

static bool is_forced(const char *name, const cm_node_settings *settings)
{
    char forced[16];

    return strcmp(cm_settings_transport_name(settings->transport, forced), name) == 0;
}

/* EFA and Omni-Path cards are at their best only through libfabric. On any other, it would take
 * long to load, and then use verbs itself. */
static bool verbs_suit_every_card(void)
{
    static const char *const drivers[] = {"/sys/bus/pci/drivers/efa/*:*",
                                          "/sys/bus/pci/drivers/hfi1/*:*",
                                          "/sys/bus/pci/drivers/ib_qib/*:*", "/sys/class/cxi/*"};
    char path[PATH_MAX];
    bool found = false;

    for (size_t i = 0; i < CM_COUNT(drivers) && !found; i++) {
        glob_t cards;

        found = glob(drivers[i], GLOB_NOSORT, NULL, &cards) == 0;
        globfree(&cards);
    }
    return !found && find_module("verbs", path);
}

bool cm_module_is_wanted(const char *name, const cm_node_settings *settings, char *detail,
                         size_t size)
{
    bool is_ofi = strcmp(name, "ofi") == 0;
    char path[PATH_MAX];

    /* InfiniBand, RoCE, iWARP, Omni-Path and EFA cards are all of the first class. */
    if (!is_forced(name, settings) && !has_entries("/sys/class/infiniband") &&
        !(is_ofi && (settings->provider[0] || has_entries("/sys/class/cxi")))) {
        snprintf(detail, size, "this host shows no fabric hardware");
        return false;
    }
    if (is_ofi && !is_forced(name, settings) && !settings->provider[0] && verbs_suit_every_card()) {
        snprintf(detail, size, "this host's cards are left to verbs, unless ofi is asked for");
        return false;
    }
    if (!find_module(name, path)) {
        snprintf(detail, size, NOT_BUILT);
        return false;
    }
    return true;
}

static const cm_driver *load(const char *name, char error[CM_DEVICE_ERROR_MAX])
{
    char path[PATH_MAX];

    if (!find_module(name, path)) {
        snprintf(error, CM_DEVICE_ERROR_MAX, NOT_BUILT);
        return NULL;
    }

    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const cm_driver *driver = module ? dlsym(module, "cairn_driver") : NULL;

    if (driver && driver->version == CM_DRIVER_VERSION)
        return driver;
    snprintf(error, CM_DEVICE_ERROR_MAX, "its module cannot be loaded: %s",
             driver ? "it is from another version of Cairn" : dlerror());
    return NULL;
}

static void pick_card(cm_opening *self, const cm_card_wish *wish)
{
    cm_card cards[CM_MAX_CARDS] = {0};
    size_t count = self->driver->list(wish, cards, self->error), order[CM_MAX_CARDS];

    if (count)
        cm_rank_cards(cards, count, order);
    for (size_t i = 0; i < count && !self->device; i++) {
        self->card = cards[order[i]];
        self->device = self->driver->open(wish, &self->card, self->error);
    }
}

static void *run(void *arg)
{
    /* Otherwise the PSM libraries install handlers as they load, which change how the host dies. */
    static const char *const no_handlers[] = {"IPATH_NO_BACKTRACE=1", "HFI_NO_BACKTRACE=1", NULL};
    cm_opening *self = arg;
    const cm_node_settings *settings = self->settings;
    cm_card_wish wish = {settings->provider, settings->interface,
                         self->for_peer || is_forced(self->name, settings) ||
                             (settings->provider[0] && !settings->encrypt)};

    cm_environment_push(no_handlers);
    self->driver = load(self->name, self->error);
    if (self->driver)
        pick_card(self, &wish);
    cm_environment_pop(no_handlers);
    if (self->bell >= 0)
        eventfd_write(self->bell, 1);
    return NULL;
}

cairn_status cm_opening_start(cm_opening *opening)
{
    if (!cm_thread_start(&opening->thread, run, opening))
        return cm_fail_errno("cannot start a thread to load it");
    return CAIRN_OK;
}

void cm_opening_finish(cm_opening *opening)
{
    pthread_join(opening->thread, NULL);
}
