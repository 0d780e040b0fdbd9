/* ITT's counters. */
#include "adapters/itt/bindings.h"
#include "adapters/itt/control.h"
#include "adapters/itt/objects.h"
#include "adapters/itt/value.h"

static itt_counter_t *create_typed_counter(const char *name, const char *domain, int type)
{
    itt_object_t *object = itt_intern_object(ITT_OBJECT_COUNTER, name, domain);
    if (object == nullptr) {
        return nullptr;
    }
    __atomic_store_n(&object->handle.counter.type, type, __ATOMIC_RELAXED);
    return &object->handle.counter;
}

static itt_counter_t *create_counter(const char *name, const char *domain)
{
    return create_typed_counter(name, domain, ITT_U64);
}

static itt_counter_t *create_counter_in_domain(const itt_domain_t *domain, const char *name,
                                               int type)
{
    return create_typed_counter(name, domain == nullptr ? nullptr : domain->name, type);
}

static itt_object_t *get_counter_object(itt_counter_t *counter)
{
    return counter == nullptr ? nullptr
                              : itt_get_object(&counter->object, ITT_OBJECT_COUNTER, counter->name,
                                               counter->domain);
}

static ucsprof_site_t *get_counter_site(itt_object_t *object)
{
    /* Orders the initialization of the site. */
    ucsprof_site_t *site = __atomic_load_n(&object->counter.site, __ATOMIC_ACQUIRE);
    if (site == nullptr) {
        site = ucsprof_site(UCS_PROFILE_TYPE_COUNTER, object->name, nullptr, 0, nullptr,
                            object->group);
        __atomic_store_n(&object->counter.site, site, __ATOMIC_RELEASE);
    }
    return site;
}

static void set_value(itt_counter_t *counter, const void *data)
{
    itt_object_t *object = get_counter_object(counter);
    if (object == nullptr || data == nullptr) {
        return;
    }
    itt_value_t value = itt_read_number(__atomic_load_n(&counter->type, __ATOMIC_RELAXED), data);
    if (itt_is_collecting()) {
        itt_record_value(get_counter_site(object), value);
    }
    __atomic_store_n(&object->counter.value, value.type == UCSPROF_DOUBLE ? 0 : value.bits,
                     __ATOMIC_RELAXED);
    __atomic_store_n(&object->counter.exceeds_int64,
                     value.type == UCSPROF_UINT64 && value.bits > INT64_MAX, __ATOMIC_RELAXED);
}

/* A counter's point cannot have an earlier time, so it gets that of the call. */
static void set_timestamped_value(itt_counter_t *counter, void *, uint64_t, const void *data)
{
    set_value(counter, data);
}

/* A counter that is decremented below 0 is recorded as negative. */
static void add_to_object(itt_object_t *object, uint64_t amount)
{
    if (object == nullptr) {
        return;
    }
    uint64_t value = __atomic_add_fetch(&object->counter.value, amount, __ATOMIC_RELAXED);
    if (!itt_is_collecting()) {
        return;
    }
    if (__atomic_load_n(&object->counter.exceeds_int64, __ATOMIC_RELAXED)) {
        ucsprof_uint(get_counter_site(object), value);
    } else {
        ucsprof_int(get_counter_site(object), (int64_t)value);
    }
}

static void add_amount(itt_counter_t *counter, uint64_t amount)
{
    add_to_object(get_counter_object(counter), amount);
}

static void subtract_amount(itt_counter_t *counter, uint64_t amount)
{
    add_amount(counter, -amount);
}

static void increment_counter(itt_counter_t *counter)
{
    add_amount(counter, 1);
}

static void decrement_counter(itt_counter_t *counter)
{
    subtract_amount(counter, 1);
}

static void add_by_name(itt_domain_t *domain, itt_string_t *name, uint64_t amount)
{
    if (name != nullptr) {
        add_to_object(itt_get_named_counter(domain, name), amount);
    }
}

static void subtract_by_name(itt_domain_t *domain, itt_string_t *name, uint64_t amount)
{
    add_by_name(domain, name, -amount);
}

static void increment_by_name(itt_domain_t *domain, itt_string_t *name)
{
    add_by_name(domain, name, 1);
}

static void decrement_by_name(itt_domain_t *domain, itt_string_t *name)
{
    subtract_by_name(domain, name, 1);
}

const itt_binding_t itt_counter_bindings[] = {
    ITT_BIND(counter_create, create_counter),
    ITT_BIND(counter_create_typed, create_typed_counter),
    ITT_BIND(counter_create_v3, create_counter_in_domain),
    ITT_BIND(counter_set_value, set_value),
    ITT_BIND(counter_set_value_v3, set_value),
    ITT_BIND(counter_set_value_ex, set_timestamped_value),
    ITT_BIND(counter_inc, increment_counter),
    ITT_BIND(counter_dec, decrement_counter),
    ITT_BIND(counter_inc_delta, add_amount),
    ITT_BIND(counter_dec_delta, subtract_amount),
    ITT_BIND(counter_inc_v3, increment_by_name),
    ITT_BIND(counter_dec_v3, decrement_by_name),
    ITT_BIND(counter_inc_delta_v3, add_by_name),
    ITT_BIND(counter_dec_delta_v3, subtract_by_name),
    {nullptr, nullptr},
};
