/* Creates a timeline's tracks. */
#include "timeline/tracks.h"

#include <inttypes.h>

/* Above Linux's largest pid. */
constexpr unsigned FIRST_SYNTHETIC_ID = 10'000'000;

struct track_table {
    const analysis_t *analysis;
    trace_sink_t *sink;
    name_table_t *names;
    uint64_t track_count;
    trace_track_t *run_track;
    /* Viewers take equal pids or tids for one process or thread, whatever their hosts and times. */
    GHashTable *used_task_ids;
    uint32_t next_synthetic_id;

    /* Of the current process. */
    trace_track_t *process_track;
    bool has_main_thread;
    GPtrArray *tracks;
    GHashTable *children; /* a set of tracks, keyed by kind, parent and name */
};

/* Returns `preferred` if that is a valid pid or tid and still unused, else a synthetic id. */
static uint32_t allocate_task_id(track_table_t *tracks, uint32_t preferred)
{
    uint32_t id = preferred > 0 && preferred <= INT32_MAX ? preferred : tracks->next_synthetic_id++;

    while (!g_hash_table_add(tracks->used_task_ids, GUINT_TO_POINTER(id))) {
        id = tracks->next_synthetic_id++;
    }
    return id;
}

uint64_t track_table_allocate_id(track_table_t *tracks)
{
    return ++tracks->track_count;
}

/* Takes ownership of initial.title. */
static trace_track_t *add_track(track_table_t *tracks, trace_track_t initial)
{
    trace_track_t *track = g_memdup2(&initial, sizeof(initial));

    track->id = track_table_allocate_id(tracks);
    track->time = tracks->analysis->selection.from;
    if (track->parent != nullptr) {
        track->process = track->parent->process;
        track->pid = track->parent->pid;
    }
    if (track->kind != TRACK_RUN) {
        g_ptr_array_add(tracks->tracks, track);
    }
    tracks->sink->add_track(tracks->sink, track);
    return track;
}

static void free_track(void *data)
{
    trace_track_t *track = data;

    g_free((char *)track->title);
    g_free(track->sink_data);
    g_free(track);
}

trace_track_t *track_table_get_run_track(track_table_t *tracks)
{
    if (tracks->run_track == nullptr) {
        tracks->run_track =
            add_track(tracks, (trace_track_t){.kind = TRACK_RUN, .title = g_strdup("Markers")});
    }
    /* The markers of each process start over in time, so they must not be clamped. */
    tracks->run_track->time = 0;
    return tracks->run_track;
}

static trace_track_t *add_thread_track(track_table_t *tracks, const thread_context_t *context)
{
    bool is_main = context->tid == context->process->pid && !tracks->has_main_thread;
    uint32_t tid = is_main ? tracks->process_track->pid : allocate_task_id(tracks, context->tid);
    const char *name = *context->name != '\0' ? context->name : "thread";
    char *title = tid == context->tid ? g_strdup(name)
                                      : g_strdup_printf("%s (tid %" PRIu32 ")", name, context->tid);

    tracks->has_main_thread |= is_main;
    return add_track(tracks, (trace_track_t){.kind = TRACK_THREAD,
                                             .parent = tracks->process_track,
                                             .context = context,
                                             .title = title,
                                             .tid = tid});
}

static trace_track_t *add_virtual_track(track_table_t *tracks, const thread_context_t *context)
{
    const char *name = *context->name != '\0' ? context->name : "track";
    trace_track_t track = {
        .kind = TRACK_VIRTUAL, .parent = tracks->process_track, .context = context};

    if (*context->group != '\0') {
        track.parent = track_table_get_child(tracks, track.parent, TRACK_GROUP,
                                             name_table_intern(tracks->names, context->group));
        /* Not every viewer shows groups. */
        track.title = g_strconcat(context->group, ": ", name, nullptr);
    } else {
        track.title = g_strdup(name);
    }
    track.tid = allocate_task_id(tracks, 0);
    return add_track(tracks, track);
}

trace_track_t *track_table_add_context(track_table_t *tracks, const thread_context_t *context)
{
    return context->kind == UCSPROF_CONTEXT_IS_TRACK ? add_virtual_track(tracks, context)
                                                     : add_thread_track(tracks, context);
}

/* Equal names of sites are equal pointers, so sites of one name share a track. */
static guint hash_child(const void *key)
{
    const trace_track_t *track = key;

    return g_direct_hash(track->name->text) + 31 * g_direct_hash(track->parent) + track->kind;
}

static gboolean are_children_equal(const void *left, const void *right)
{
    const trace_track_t *a = left;
    const trace_track_t *b = right;

    return a->kind == b->kind && a->parent == b->parent && a->name->text == b->name->text;
}

trace_track_t *track_table_get_child(track_table_t *tracks, const trace_track_t *parent,
                                     trace_track_kind_t kind, const interned_name_t *name)
{
    trace_track_t key;
    trace_track_t initial;
    trace_track_t *track;

    /* Every counter value comes here, so only the members that are compared are initialized. */
    key.kind = kind;
    key.parent = parent;
    key.name = name;
    track = g_hash_table_lookup(tracks->children, &key);
    if (track != nullptr) {
        return track;
    }
    initial = (trace_track_t){.kind = kind, .parent = parent, .name = name};
    if (parent->context != nullptr) {
        initial.title = g_strconcat(parent->title, ": ", name->text, nullptr);
        initial.tid = allocate_task_id(tracks, 0);
    } else {
        initial.title = g_strdup(name->text);
    }
    track = add_track(tracks, initial);
    g_hash_table_add(tracks->children, track);
    return track;
}

static char *format_process_title(const process_t *process, uint32_t track_pid)
{
    GString *title = g_string_new(nullptr);

    if (process->rank >= 0) {
        g_string_printf(title, "rank %" PRId64 ": ", process->rank);
    }
    g_string_append(title, *process->program != '\0' ? process->program : "process");
    if (process->profile->process_count > 1 && *process->host != '\0') {
        g_string_append_printf(title, " on %s", process->host);
    }
    if (process->pid_ordinal != 0) {
        g_string_append_printf(title, " (pid %" PRIu32 " #%" PRIu32 ")", process->pid,
                               process->pid_ordinal);
    } else if (track_pid != process->pid) {
        g_string_append_printf(title, " (pid %" PRIu32 ")", process->pid);
    }
    if (process->is_sampled) {
        g_string_append(title, " (timed calls only)");
    } else if (process->clock == UCSPROF_CLOCK_FAST) {
        g_string_append(title, " (estimated times)");
    }
    return g_string_free(title, FALSE);
}

trace_track_t *track_table_start_process(track_table_t *tracks, const process_t *process)
{
    bool is_valid = process->unique_pid > 0 && process->unique_pid <= INT32_MAX;
    uint32_t pid = is_valid ? process->unique_pid : allocate_task_id(tracks, 0);

    tracks->tracks = g_ptr_array_new_with_free_func(free_track);
    tracks->children = g_hash_table_new(hash_child, are_children_equal);
    tracks->has_main_thread = false;
    tracks->process_track =
        add_track(tracks, (trace_track_t){.kind = TRACK_PROCESS,
                                          .process = process,
                                          .title = format_process_title(process, pid),
                                          .pid = pid});
    return tracks->process_track;
}

void track_table_finish_process(track_table_t *tracks)
{
    trace_sink_t *sink = tracks->sink;

    for (guint i = 0; sink->finish_track != nullptr && i < tracks->tracks->len; i++) {
        sink->finish_track(sink, tracks->tracks->pdata[i]);
    }
    g_hash_table_destroy(tracks->children);
    g_ptr_array_unref(tracks->tracks);
}

track_table_t *track_table_new(const analysis_t *analysis, trace_sink_t *sink, name_table_t *names)
{
    track_table_t *tracks = g_new(track_table_t, 1);

    *tracks = (track_table_t){.analysis = analysis,
                              .sink = sink,
                              .names = names,
                              .used_task_ids = g_hash_table_new(nullptr, nullptr),
                              .next_synthetic_id = FIRST_SYNTHETIC_ID};
    /* No thread may take the pid of a later process. */
    for (size_t i = 0; i < analysis->process_count; i++) {
        g_hash_table_add(tracks->used_task_ids,
                         GUINT_TO_POINTER(analysis->processes[i].process->unique_pid));
    }
    return tracks;
}

void track_table_free(track_table_t *tracks)
{
    g_clear_pointer(&tracks->run_track, free_track);
    g_hash_table_destroy(tracks->used_task_ids);
    g_free(tracks);
}
