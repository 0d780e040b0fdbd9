/* A clock domain is the processes of one boot. Each message between two domains is a constraint.
 * A domain's offset starts as an estimate from the ends of barriers, or else as 0, and is raised
 * until all constraints hold. If the
 * clocks drift, there are no such offsets. So a second pass, in causal order, advances a domain's
 * clock whenever a message would still arrive early, as a Lamport clock does. */
#include "reader/clock_correction.h"

#include "model/message_log.h"
#include "model/numbers.h"
#include "reader/index/clock_alignment.h"
#include "reader/index/process_index.h"

/* The least latency in ns after correction. It covers the rounding between ticks and times. */
constexpr int64_t MIN_LATENCY = 4;

/* A domain keeps at most this many estimates, evenly spread over all of them. */
constexpr guint MAX_ESTIMATES = 256;

typedef struct {
    uint32_t source; /* domains; together the key of a hash table */
    uint32_t destination;
    int64_t send_time;
    int64_t receive_time;
} constraint_t;

typedef struct {
    int64_t start; /* of its earliest process */
    int64_t offset;
    GArray *estimates; /* int64_t: of `offset`, from synchronizing collectives */
    uint64_t estimate_count;
    uint64_t estimate_stride; /* `estimates` has one of so many */
    GArray *steps;            /* clock_step_t */
    record_cursor_t arrivals; /* the constraints that the second pass has not processed, by time */
    GPtrArray *blocked;       /* the domains whose next arrival needs this one to advance */
} domain_t;

typedef struct {
    uint32_t *domain_indices;    /* by process->index */
    GArray *domains;             /* domain_t */
    record_array_t *constraints; /* by destination and receive_time */
    GHashTable *tightest;        /* the constraint with the least latency of each pair of domains */
} corrector_t;

static domain_t *get_domain(const corrector_t *corrector, uint32_t index)
{
    return &g_array_index(corrector->domains, domain_t, index);
}

static void clear_domain(void *data)
{
    domain_t *domain = data;

    g_array_unref(domain->estimates);
    g_array_unref(domain->steps);
    g_ptr_array_unref(domain->blocked);
}

static void assign_domains(corrector_t *corrector, const profile_t *profile)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);

    for (size_t i = 0; i < profile->process_count; i++) {
        const indexed_process_t *process = get_indexed_process(profile->processes[i]);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, get_clock_domain(process)));
        domain_t *domain;

        if (number == 0) {
            domain_t added = {.start = TIME_LIMIT,
                              .estimates = g_array_new(false, false, sizeof(int64_t)),
                              .steps = g_array_new(false, false, sizeof(clock_step_t)),
                              .estimate_stride = 1,
                              .blocked = g_ptr_array_new()};

            number = g_array_append_val(corrector->domains, added)->len;
            g_hash_table_insert(numbers, get_clock_domain(process), GUINT_TO_POINTER(number));
        }
        corrector->domain_indices[i] = number - 1;
        domain = get_domain(corrector, number - 1);
        if (timebase_is_valid(&process->timebase)) {
            domain->start =
                MIN(domain->start,
                    (int64_t)timebase_get_time(&process->timebase, process->timebase.first.ticks));
        }
    }
}

static int64_t get_latency(const constraint_t *constraint)
{
    return constraint->receive_time - constraint->send_time;
}

/* `receive` cannot have ended before the operation of `send` started. */
static void add_constraint(corrector_t *corrector, message_partner_t send,
                           const message_record_t *receive)
{
    constraint_t constraint = {.source = corrector->domain_indices[send.context->process->index],
                               .destination =
                                   corrector->domain_indices[receive->context->process->index],
                               .send_time = (int64_t)send.start,
                               .receive_time = (int64_t)receive->end};
    constraint_t *tightest;

    /* Larger times come from a damaged file, and their sums could overflow. */
    if (constraint.source == constraint.destination || send.start == 0 ||
        MAX(send.start, receive->end) >= TIME_LIMIT / 2) {
        return;
    }
    record_array_add(corrector->constraints, &constraint);
    tightest = g_hash_table_lookup(corrector->tightest, &constraint);
    if (tightest == nullptr) {
        g_hash_table_add(corrector->tightest, g_memdup2(&constraint, sizeof(constraint)));
    } else if (get_latency(&constraint) < get_latency(tightest)) {
        *tightest = constraint;
    }
}

/* The members of a barrier or an allreduce leave it at about the same time. That also reveals the
 * skew of a rank that is always late, which the constraints bound only from one side. */
static void add_estimate(corrector_t *corrector, const message_record_t *reference,
                         const message_record_t *member)
{
    const uint32_t *indices = corrector->domain_indices;
    uint32_t index = indices[member->context->process->index];
    domain_t *domain = get_domain(corrector, index);
    int64_t estimate = (int64_t)(reference->end - member->end);

    if (indices[reference->context->process->index] != 0 || index == 0 ||
        MAX(reference->end, member->end) >= TIME_LIMIT / 4 ||
        domain->estimate_count++ % domain->estimate_stride != 0) {
        return;
    }
    if (domain->estimates->len == MAX_ESTIMATES) {
        for (guint i = 0; i < MAX_ESTIMATES / 2; i++) {
            g_array_index(domain->estimates, int64_t, i) =
                g_array_index(domain->estimates, int64_t, 2 * (size_t)i);
        }
        g_array_set_size(domain->estimates, MAX_ESTIMATES / 2);
        domain->estimate_stride *= 2;
    }
    g_array_append_val(domain->estimates, estimate);
}

/* No member leaves a barrier or an allreduce before all have started. Each is compared only with
 * the member that took least time, which gives the tightest bounds. */
static void add_collective(const message_record_t *members, guint count, void *corrector)
{
    const message_record_t *fastest = members;

    for (const message_record_t *member = members; member < members + count; member++) {
        fastest = member->end - member->start < fastest->end - fastest->start ? member : fastest;
    }
    for (const message_record_t *member = members; member < members + count; member++) {
        if (member->operation == UCSPROF_COLLECTIVE_BARRIER ||
            (member->operation == UCSPROF_COLLECTIVE_ALLREDUCE && member->bytes > 0)) {
            add_estimate(corrector, members, member);
            add_constraint(corrector, message_record_as_partner(member), fastest);
            add_constraint(corrector, message_record_as_partner(fastest), member);
        } else if (member->operation == UCSPROF_COLLECTIVE_BROADCAST && member->bytes > 0 &&
                   member->partner.context != nullptr) {
            add_constraint(corrector, member->partner, member);
        }
    }
}

static void add_message(const message_record_t *record, void *corrector)
{
    if (record->partner.context != nullptr &&
        (record->kind == UCSPROF_MESSAGE_RECEIVE || record->kind == UCSPROF_MESSAGE_PROBE)) {
        add_constraint(corrector, record->partner, record);
    }
}

static int compare_estimates(const void *left, const void *right)
{
    return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static void set_median_offsets(corrector_t *corrector)
{
    for (guint i = 0; i < corrector->domains->len; i++) {
        domain_t *domain = get_domain(corrector, i);

        if (domain->estimates->len > 0) {
            g_array_sort(domain->estimates, compare_estimates);
            domain->offset = g_array_index(domain->estimates, int64_t, domain->estimates->len / 2);
        }
    }
}

static guint hash_domains(const void *key)
{
    const constraint_t *constraint = key;

    return constraint->source * 0x9e3779b1U + constraint->destination;
}

static int compare_domains(const void *left, const void *right)
{
    const constraint_t *a = *(constraint_t *const *)left;
    const constraint_t *b = *(constraint_t *const *)right;

    return ORDER(a->source, b->source) ?: ORDER(a->destination, b->destination);
}

static gboolean are_domains_equal(const void *left, const void *right)
{
    return compare_domains((const void *)&left, (const void *)&right) == 0;
}

static void append_key(void *key, void *, void *array)
{
    g_ptr_array_add(array, key);
}

/* Bellman-Ford, over the tightest constraints. With drift, it ends at the limit of rounds and
 * returns false, and the offsets are then right to within the drift. */
static bool compute_offsets(corrector_t *corrector)
{
    g_autoptr(GPtrArray) tightest = g_ptr_array_new();
    bool has_changed = true;

    g_hash_table_foreach(corrector->tightest, append_key, tightest);
    g_ptr_array_sort(tightest, compare_domains);
    for (guint round = 0; has_changed && round < corrector->domains->len; round++) {
        has_changed = false;
        for (guint i = 0; i < tightest->len; i++) {
            const constraint_t *constraint = tightest->pdata[i];
            domain_t *destination = get_domain(corrector, constraint->destination);
            int64_t needed = get_domain(corrector, constraint->source)->offset +
                             constraint->send_time + MIN_LATENCY - constraint->receive_time;

            has_changed |= needed > destination->offset;
            destination->offset = CLAMP(needed, destination->offset, (int64_t)TIME_LIMIT / 2);
        }
    }
    return !has_changed;
}

/* Subtracts a common amount from the offsets, so that the timeline starts at 0 again. */
static void normalize_offsets(corrector_t *corrector, profile_t *profile)
{
    int64_t origin = INT64_MAX;
    int64_t min_offset = INT64_MAX;
    /* The real time of the lowest rank's host is kept. */
    int64_t first_offset = get_domain(corrector, 0)->offset;

    for (guint i = 0; i < corrector->domains->len; i++) {
        const domain_t *domain = get_domain(corrector, i);

        origin = MIN(origin, domain->start + domain->offset);
        min_offset = MIN(min_offset, domain->offset);
    }
    for (guint i = 0; i < corrector->domains->len; i++) {
        domain_t *domain = get_domain(corrector, i);

        profile->clock_correction =
            MAX(profile->clock_correction, (uint64_t)(domain->offset - min_offset));
        domain->offset -= origin;
        g_array_append_vals(domain->steps, &((clock_step_t){0, domain->offset}), 1);
    }
    profile->real_time += origin - first_offset;
}

static int compare_arrivals(const void *left, const void *right)
{
    const constraint_t *a = left;
    const constraint_t *b = right;

    return ORDER(a->destination, b->destination)
               ?: ORDER(a->receive_time, b->receive_time)
               ?: ORDER(a->source, b->source) ?: ORDER(a->send_time, b->send_time);
}

/* Returns the corrected `time` of `domain`, which has processed its arrivals up to then. */
static int64_t correct_time(const domain_t *domain, int64_t time)
{
    guint low = 0; /* the first step is at 0 */

    for (guint high = domain->steps->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;

        if (g_array_index(domain->steps, clock_step_t, middle).time <= (uint64_t)time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return MIN(time + g_array_index(domain->steps, clock_step_t, low).offset, (int64_t)TIME_LIMIT);
}

/* Processes the arrivals of `domain` up to the first whose source has not reached the send. Returns
 * true if it has processed any. */
static bool advance_domain(corrector_t *corrector, domain_t *domain)
{
    bool has_advanced = false;

    for (const constraint_t *arrival; (arrival = domain->arrivals.record) != nullptr;
         record_cursor_advance(&domain->arrivals)) {
        domain_t *source = get_domain(corrector, arrival->source);
        const constraint_t *pending = source->arrivals.record;
        int64_t needed;

        if (pending != nullptr && pending->receive_time <= arrival->send_time) {
            g_ptr_array_add(source->blocked, domain);
            break;
        }
        needed = correct_time(source, arrival->send_time) + MIN_LATENCY - arrival->receive_time;
        if (needed > domain->offset) {
            domain->offset = needed;
            g_array_append_vals(domain->steps,
                                &((clock_step_t){(uint64_t)arrival->receive_time, needed}), 1);
        }
        has_advanced = true;
    }
    return has_advanced;
}

static void unblock_domains(domain_t *source, GPtrArray *ready)
{
    g_ptr_array_extend(ready, source->blocked, nullptr, nullptr);
    g_ptr_array_set_size(source->blocked, 0);
}

/* Each domain is in `ready`, in one list of blocked domains, or finished. */
static void compute_steps(corrector_t *corrector)
{
    record_array_t *constraints = corrector->constraints;
    g_autoptr(GPtrArray) ready = g_ptr_array_new();

    record_array_sort(constraints);
    for (guint i = 0; i < corrector->domains->len; i++) {
        get_domain(corrector, i)->arrivals = record_cursor_create(
            constraints, record_array_search(constraints, &(constraint_t){.destination = i}),
            record_array_search(constraints, &(constraint_t){.destination = i + 1}));
        g_ptr_array_add(ready, get_domain(corrector, i));
    }
    for (guint i = 0; i < corrector->domains->len;) {
        domain_t *domain =
            ready->len > 0 ? g_ptr_array_steal_index(ready, ready->len - 1) : nullptr;
        const constraint_t *arrival = get_domain(corrector, i)->arrivals.record;

        if (domain != nullptr) {
            if (advance_domain(corrector, domain)) {
                unblock_domains(domain, ready);
            }
        } else if (arrival != nullptr) {
            /* A cycle, which only a wrong match can cause: ignore this arrival. */
            domain = get_domain(corrector, i);
            g_ptr_array_remove(get_domain(corrector, arrival->source)->blocked, domain);
            record_cursor_advance(&domain->arrivals);
            g_ptr_array_add(ready, domain);
            unblock_domains(domain, ready);
        } else {
            i++;
        }
    }
}

static void apply_steps(const corrector_t *corrector, profile_t *profile)
{
    /* The processes of a domain may share their segments, and then share the result too. */
    g_autoptr(GHashTable) corrected_by_original =
        g_hash_table_new_full(nullptr, nullptr, (GDestroyNotify)g_array_unref, nullptr);

    profile->end = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        indexed_process_t *process = get_indexed_process(profile->processes[i]);
        timebase_t *timebase = &process->timebase;
        const domain_t *domain = get_domain(corrector, corrector->domain_indices[i]);
        GArray *corrected = g_hash_table_lookup(corrected_by_original, timebase->segments);

        if (corrected != nullptr) {
            g_array_unref(timebase->segments);
            timebase->segments = g_array_ref(corrected);
        } else if (timebase_is_valid(timebase)) {
            corrected = timebase_create_stepped_segments(timebase, domain->steps);
            g_hash_table_insert(corrected_by_original, timebase->segments, corrected);
            timebase->segments = corrected;
        }
        indexed_process_set_times(process);
        profile->end = MAX(profile->end, process->model.end);
        profile->clock_correction =
            MAX(profile->clock_correction,
                (uint64_t)(domain->offset - g_array_index(domain->steps, clock_step_t, 0).offset));
    }
}

void correct_clocks(profile_t *profile)
{
    g_autofree uint32_t *domain_indices = g_new(uint32_t, profile->process_count);
    g_autoptr(GArray) domains = g_array_new(false, false, sizeof(domain_t));
    g_autoptr(record_array_t) constraints =
        record_array_new(sizeof(constraint_t), compare_arrivals);
    g_autoptr(GHashTable) tightest =
        g_hash_table_new_full(hash_domains, are_domains_equal, g_free, nullptr);
    corrector_t corrector = {domain_indices, domains, constraints, tightest};
    bool is_consistent;

    g_array_set_clear_func(domains, clear_domain);
    assign_domains(&corrector, profile);
    profile_match_messages(profile, &(message_visitor_t){add_message, add_collective}, &corrector);
    if (record_array_get_count(constraints) == 0) {
        return;
    }
    set_median_offsets(&corrector);
    is_consistent = compute_offsets(&corrector);
    normalize_offsets(&corrector, profile);
    if (!is_consistent) {
        compute_steps(&corrector);
    }
    apply_steps(&corrector, profile);
}
