/* Opens and closes the scopes of regions, loops and tasks. */
#include "adapters/openmp/team.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <ucsprof/inline.h>

/* A program may request far more threads than it gets. Members beyond this record no join wait. */
constexpr uint32_t MAX_TEAM_CAPACITY = 16384;

ADAPTER_THREAD_LOCAL member_t current_member;

/* Of the regions whose primary thread this is. */
ADAPTER_THREAD_LOCAL static team_t *outermost_team;
ADAPTER_THREAD_LOCAL static team_t *open_team;

static pthread_key_t exit_key;
static bool has_exit_key;

static void free_teams(void *)
{
    for (team_t *team = outermost_team, *inner; team != nullptr; team = inner) {
        inner = team->inner;
        free(team->waits);
        free(team);
    }
    outermost_team = nullptr;
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, free_teams) == 0;
}

static void *allocate_lines(size_t size)
{
    void *memory = aligned_alloc(CACHE_LINE_SIZE, size);

    return memory ? memset(memory, 0, size) : nullptr;
}

/* Makes *team a team with at least `capacity` waits. Returns false without memory. */
[[gnu::noinline]] static bool reserve_team(team_t **team, uint32_t capacity)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = adapter_enter_internal();
    join_wait_t *waits = nullptr;

    pthread_once(&once, create_exit_key);
    if (*team != nullptr || (*team = allocate_lines(sizeof(team_t))) != nullptr) {
        waits = allocate_lines(capacity * sizeof(*waits));
    }
    if (waits != nullptr) {
        free((*team)->waits);
        (*team)->waits = waits;
        (*team)->capacity = capacity;
    }
    if (has_exit_key) {
        pthread_setspecific(exit_key, outermost_team);
    }
    adapter_exit_internal(saved_errno);
    return waits != nullptr;
}

[[gnu::noinline]] static void set_address(team_t *team, const void *address)
{
    team->address = address;
    team->parallel_site = construct_get_site(CONSTRUCT_PARALLEL, address);
    team->implicit_task_site = construct_get_site(CONSTRUCT_IMPLICIT_TASK, address);
    team->join_site = construct_get_site(CONSTRUCT_JOIN_WAIT, address);
}

team_t *team_begin(const void *address, uint32_t max_size)
{
    team_t **link = open_team ? &open_team->inner : &outermost_team;
    uint32_t capacity = MIN(MAX(max_size, 1), MAX_TEAM_CAPACITY);
    team_t *team;

    if ((*link == nullptr || (*link)->capacity < capacity) && !reserve_team(link, capacity)) {
        return nullptr;
    }
    team = *link;
    team->outer = open_team;
    team->outer_member = current_member;
    team->size = 0;
    open_team = team;
    if (team->address != address || team->parallel_site == nullptr) {
        set_address(team, address);
    }
    ucsprof_enter_inline(team->parallel_site);
    STORE_IF_CHANGED(team->path, ucsprof_path_current());
    return team;
}

/* Stops a copy: see join_wait_t. */
static void stop_join_wait(const ucsprof_span_t *wait)
{
    ucsprof_span_t copy = *wait;

    ucsprof_span_stop(&copy, 0);
}

void team_end(void)
{
    team_t *team = open_team;

    if (team == nullptr) {
        return;
    }
    for (uint32_t i = 0; team->size > 1 && i < MIN(team->size, team->capacity); i++) {
        stop_join_wait(&team->waits[i].span);
    }
    ucsprof_leave_inline(team->parallel_site);
    current_member = team->outer_member;
    open_team = team->outer;
}

void member_begin(team_t *team, uint32_t index, uint32_t size)
{
    current_member = (member_t){team, .index = index};
    if (index == 0) {
        team->size = size;
    } else {
        ucsprof_path_enter_inline(team->path);
    }
    ucsprof_enter_inline(team->implicit_task_site);
}

/* Returns nullptr if the member has nobody to wait for, or no slot. */
ADAPTER_INLINE ucsprof_span_t *get_join_wait(const member_t *member)
{
    const team_t *team = member->team;

    return member->index < team->capacity && (member->index > 0 || team->size > 1)
               ? &team->waits[member->index].span
               : nullptr;
}

ADAPTER_INLINE void start_join_wait(const member_t *member)
{
    ucsprof_span_t *wait = get_join_wait(member);

    if (member->index > 0) {
        ucsprof_path_leave_inline(member->team->path);
    }
    if (wait != nullptr) {
        ucsprof_span_t span = {};

        ucsprof_span_start(member->team->join_site, &span, 0);
        for (size_t i = 0; i < sizeof(span.opaque) / sizeof(*span.opaque); i++) {
            STORE_IF_CHANGED(wait->opaque[i], span.opaque[i]);
        }
    }
}

static void interrupt_join_wait(const member_t *member)
{
    ucsprof_span_t *wait = get_join_wait(member);

    if (wait != nullptr) {
        stop_join_wait(wait);
    }
    if (member->index > 0) {
        ucsprof_path_enter_inline(member->team->path);
    }
}

void member_join(void)
{
    member_t *member = &current_member;

    if (member->team != nullptr && !member->has_joined) {
        if (__builtin_expect(member->task_depth > 0 || member->worksharing != nullptr, 0)) {
            member_end_tasks(0);
            member_end_worksharing();
        }
        ucsprof_leave_inline(member->team->implicit_task_site);
        member->has_joined = true;
        start_join_wait(member);
    }
}

void member_begin_worksharing(construct_t construct, const void *address)
{
    member_end_worksharing();
    current_member.worksharing = construct_get_site(construct, address);
    ucsprof_enter_inline(current_member.worksharing);
}

void member_end_worksharing(void)
{
    if (current_member.worksharing != nullptr) {
        ucsprof_leave_inline(current_member.worksharing);
        current_member.worksharing = nullptr;
    }
}

/* The final barrier cannot complete during a task, so the team is still valid here. */
void member_begin_task(ucsprof_site_t *site)
{
    if (current_member.task_depth++ == 0 && current_member.has_joined) {
        interrupt_join_wait(&current_member);
    }
    ucsprof_enter_inline(site);
}

void member_end_tasks(uint32_t depth)
{
    while (current_member.task_depth > depth) {
        ucsprof_leave(nullptr);
        if (--current_member.task_depth == 0 && current_member.has_joined) {
            start_join_wait(&current_member);
        }
    }
}
