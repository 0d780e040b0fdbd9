/* The table of forked children whose files are not compacted yet. */
#include "runtime/output/children.h"

#include "runtime/base/atomics.h"
#include "runtime/base/fork_local.h"
#include "runtime/base/memory.h"
#include "runtime/output/existing_profile.h"
#include "runtime/output/naming.h"

#include <bsd/string.h>
#include <errno.h>
#include <unistd.h>

/* A child that finds no free slot, or whose path is longer, keeps its live file. */
constexpr unsigned SLOT_COUNT = 256;
constexpr size_t MAX_PATH_SIZE = 512;

/* More than one, so that a backlog shrinks. */
constexpr unsigned COMPACTIONS_PER_CHILD = 2;

constexpr pid_t SLOT_FREE = 0;
constexpr pid_t SLOT_LOCKED = -1;

typedef struct {
    pid_t pids[SLOT_COUNT];
    char output_paths[SLOT_COUNT][MAX_PATH_SIZE];
} child_table_t;

static child_table_t *child_table; /* MAP_SHARED */

static struct UCSPROF_PAGE_ALIGNED {
    pid_t *own_slot;
    bool has_forked;
} membership;
UCSPROF_WIPE_ON_FORK(membership);

void ucsprof_children_prepare_fork(void)
{
    STORE(membership.has_forked, true);
    if (ACQUIRE(child_table) == nullptr) {
        child_table_t *table = mmap(nullptr, sizeof(*table), PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

        if (table != MAP_FAILED &&
            !COMPARE_EXCHANGE(child_table, &(child_table_t *){nullptr}, table)) {
            munmap(table, sizeof(*table));
        }
    }
}

/* Frees the slot unless its child still runs. */
static void compact_slot(child_table_t *table, unsigned index, pid_t pid)
{
    char path[MAX_PATH_SIZE] = "";

    if (pid > 0 && COMPARE_EXCHANGE(table->pids[index], &pid, SLOT_LOCKED)) {
        memcpy(path, table->output_paths[index], sizeof(path) - 1);
        RELEASE(table->pids[index],
                ucsprof_compact_profile(path, UCSPROF_SMALL_PROFILE_SIZE) ? SLOT_FREE : pid);
    }
}

void ucsprof_children_register(const char *output_path)
{
    child_table_t *table = ACQUIRE(child_table);
    unsigned compactions_left = COMPACTIONS_PER_CHILD;

    for (unsigned i = 0; table != nullptr && i < SLOT_COUNT; i++) {
        pid_t pid = LOAD(table->pids[i]);

        /* getsid() finds a reaped process at a tenth of the cost of testing its liveness lock. */
        if (pid > 0 && compactions_left > 0 && getsid(pid) < 0 && errno == ESRCH) {
            compact_slot(table, i, pid);
            compactions_left--;
        }
        if (membership.own_slot == nullptr && strlen(output_path) < MAX_PATH_SIZE &&
            COMPARE_EXCHANGE(table->pids[i], &(pid_t){SLOT_FREE}, SLOT_LOCKED)) {
            strlcpy(table->output_paths[i], output_path, MAX_PATH_SIZE);
            membership.own_slot = &table->pids[i];
            RELEASE(table->pids[i], getpid());
        }
    }
}

void ucsprof_children_finish(void)
{
    child_table_t *table = ACQUIRE(child_table);

    if (membership.own_slot != nullptr) {
        COMPARE_EXCHANGE(*membership.own_slot, &(pid_t){getpid()}, SLOT_FREE);
    }
    for (unsigned i = 0; table != nullptr && LOAD(membership.has_forked) && i < SLOT_COUNT; i++) {
        compact_slot(table, i, LOAD(table->pids[i]));
    }
}
