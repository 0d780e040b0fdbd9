/* The in-flight table against a model, and its eviction. */
#include "runtime/buffers/inflight_table.h"
#include "unit.h"

#include <glib.h>
#include <unistd.h>

constexpr uint32_t BLOCK_COUNT = 8;
constexpr uint32_t CAPACITY = BLOCK_COUNT * (UCSPROF_ENTRIES_PER_BLOCK - 1);

static ucsprof_inflight_table_t table;
static ucsprof_inflight_client_t clients[] = {{.serial = 1}, {.serial = 2}};
static char *directory;

static void make_directory(void)
{
    directory = g_dir_make_tmp(nullptr, nullptr);
}

/* The entries lie in a live file. */
static void open_table(void)
{
    g_autofree char *path = g_build_filename(directory, "%p.prof", nullptr);

    ck_assert_int_eq(ucsprof_start(&(ucsprof_settings_t){
                         .size = sizeof(ucsprof_settings_t), .mode = "accum", .file = path}),
                     0);
    ck_assert(ucsprof_inflight_open(&table, BLOCK_COUNT));
}

static void remove_files(void)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);

    for (const char *name; (name = g_dir_read_name(entries)) != nullptr;) {
        g_autofree char *file = g_build_filename(directory, name, nullptr);

        ck_assert_int_eq(unlink(file), 0);
    }
    ck_assert_int_eq(rmdir(directory), 0);
    g_free(directory);
}

/* Returns nullptr if the table is full. */
static ucsprof_inflight_entry_t *start_request(ucsprof_inflight_client_t *client, uint64_t address,
                                               uint64_t time)
{
    ucsprof_inflight_entry_t *entry = ucsprof_inflight_alloc(&table, client);

    if (entry != nullptr) {
        entry->weight = 1;
        ucsprof_inflight_start(entry, 1,
                               &(ucsprof_record_t){.time = time, .param64 = address, .site = 2});
        ck_assert(ucsprof_inflight_insert(&table, client, entry));
    }
    return entry;
}

START_TEST(colliding_addresses_are_found_by_either_client)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    ucsprof_inflight_entry_t *model[24] = {};
    uint64_t addresses[G_N_ELEMENTS(model)];
    size_t count = 0;

    for (uint64_t address = 1; count < G_N_ELEMENTS(addresses); address++) {
        if (ucsprof_inflight_get_bucket(table.buckets, address) < table.buckets + 3) {
            addresses[count++] = address;
        }
    }
    for (uint64_t step = 1; step < 20000; step++) {
        ucsprof_inflight_client_t *client = &clients[g_rand_boolean(rng)];
        size_t index = g_rand_int(rng) % count;
        bool should_remove = g_rand_boolean(rng);

        if (ucsprof_inflight_find(&table, client, addresses[index], should_remove) !=
            model[index]) {
            ck_abort_msg("step %lu found the wrong entry", step);
        }
        if (model[index] == nullptr) {
            model[index] = start_request(client, addresses[index], step);
            ck_assert_ptr_nonnull(model[index]);
        } else if (should_remove) {
            ucsprof_inflight_free(&table, client, model[index]);
            model[index] = nullptr;
        }
    }
}
END_TEST

START_TEST(a_full_table_evicts_old_requests)
{
    uint64_t time = 1;

    while (start_request(clients, 64 * time, time) != nullptr) {
        time++;
    }
    ck_assert_uint_eq(time - 1, CAPACITY);
    for (; time < UINT64_C(5) * CAPACITY; time++) {
        ucsprof_inflight_entry_t *entry = ucsprof_inflight_evict(&table, clients);

        ck_assert_ptr_nonnull(entry);
        ck_assert_uint_ge(time - entry->begin, CAPACITY / 2);
        ck_assert_ptr_null(ucsprof_inflight_find(&table, clients, entry->param64, false));
        ucsprof_inflight_free(&table, clients, entry);
        ck_assert_ptr_nonnull(start_request(clients, 64 * time, time));
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, make_directory, remove_files);
    tcase_add_checked_fixture(tests, open_table, nullptr);
    tcase_add_test(tests, colliding_addresses_are_found_by_either_client);
    tcase_add_test(tests, a_full_table_evicts_old_requests);
}
