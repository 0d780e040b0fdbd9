/* Lays out the live file and makes it grow. A store to a mapped page that has no disk space raises
 * SIGBUS, so every page is reserved before it is handed out. */
#include "runtime/storage/live_file.h"

#include "runtime/base/memory.h"
#include "runtime/base/path.h"
#include "runtime/state/lock.h"
#include "runtime/storage/liveness.h"
#include "runtime/storage/mapping_table.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* Linux 5.14. Older headers lack it, and older kernels return EINVAL. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Space is reserved in steps, each of which stalls one record. A step that is aligned in the file
 * becomes one folio. Short steps are for a nearly full disk. */
constexpr uint64_t SHORT_STEP = UINT64_C(64) << 10;
constexpr uint64_t LONG_STEP = UCSPROF_MAX_FOLIO_SIZE;
constexpr unsigned STEP_BLOCKS = LONG_STEP / UCSPROF_BLOCK_SIZE;
constexpr unsigned MIN_EXTENT_BLOCKS = 4;
constexpr unsigned MAX_EXTENT_BLOCKS = 1024;
constexpr unsigned ZERO_PAGE_SIZE = 4096;
constexpr uint64_t MIN_HEADROOM = UINT64_C(64) << 20;
constexpr uint64_t MAX_HEADROOM = UINT64_C(1) << 30;

/* Not const, so that it is in .bss. */
static char zeros[ZERO_PAGE_SIZE];

/* Returns the address of the last byte that has disk space. There must be an extent. */
static char *get_last_reserved_byte(const ucsprof_live_file_t *live)
{
    return live->mapped_end - (live->extent_end - live->reserved_end) - 1;
}

/* A write past the end of a truncated file would turn the lost part into a hole, where other
 * threads read zeros instead of faulting. So the first byte of the write is copied from the end of
 * the mapping. The kernel reads it under the inode's lock, and after a truncation fails with
 * EFAULT. ThreadSanitizer would report that read as a race. */
static char *get_guard_byte(const ucsprof_live_file_t *live)
{
    return live->block_count > 0 && !__has_feature(thread_sanitizer) ? get_last_reserved_byte(live)
                                                                     : zeros;
}

/* tmpfs extends the file before it reads the guard byte. That leaves the probe, and the seek, which
 * unlike a load waits for a truncation in progress. */
static int extend_file(const ucsprof_live_file_t *live, const struct iovec *pieces, int piece_count,
                       uint64_t offset)
{
    int result;

    if (!__libc_single_threaded && live->file->fd != 0) {
        (void)lseek(ucsprof_file_get_fd(live->file), (off_t)live->reserved_end - 1, SEEK_DATA);
    }
    ucsprof_live_file_probe(live);
    result = ucsprof_file_write_pieces(live->file, pieces, piece_count, offset);
    ucsprof_live_file_probe(live);
    return result;
}

/* Writing zeros reserves space as fallocate() does, and leaves pages that are three times cheaper
 * to touch. The byte at `begin` is the guard byte, which the caller must overwrite. */
static int write_zeros(const ucsprof_live_file_t *live, uint64_t begin, uint64_t end)
{
    static struct iovec pieces[(LONG_STEP + 2 * SHORT_STEP) / ZERO_PAGE_SIZE + 1];
    int piece_count = 0;

    ASSERT_LOCK_HELD();
    pieces[piece_count++] = (struct iovec){get_guard_byte(live), 1};
    for (uint64_t offset = begin + 1; offset < end; offset += ZERO_PAGE_SIZE) {
        pieces[piece_count++] = (struct iovec){zeros, MIN(end - offset, ZERO_PAGE_SIZE)};
    }
    return extend_file(live, pieces, piece_count, begin);
}

/* Gives disk space to the range from `begin` to `end`, which is mapped at `address`. */
static int reserve_range(const ucsprof_live_file_t *live, char *address, uint64_t begin,
                         uint64_t end)
{
    size_t page_offset = (uintptr_t)address % (size_t)getpagesize();
    int result = write_zeros(live, begin, end);

    if (ucsprof_is_disk_full(result) || result == -EFBIG) {
        return result;
    }
    /* Takes all the page faults now, in one stall, and gets EFAULT where a store would get SIGBUS.
     * Within the file's size this reserves space even if there is no descriptor to write to. */
    if (madvise(address - page_offset, page_offset + end - begin, MADV_POPULATE_WRITE) == 0) {
        return 0;
    }
    return result ?: errno == EFAULT ? -ENOSPC : 0;
}

/* A privileged process may close every descriptor and then call setuid() or chroot(), after which
 * it cannot reopen the file to extend it. So its file always ends in a hole to grow into. The
 * file's new last byte is copied from `zero_byte`. */
static void add_headroom(const ucsprof_live_file_t *live, char *zero_byte)
{
    uint64_t headroom = MIN(MAX(16 * ucsprof_config.log_size, MIN_HEADROOM), MAX_HEADROOM);

    /* Unlike ftruncate(), a write cannot shorten another file that has taken the descriptor. */
    if (geteuid() == 0) {
        (void)extend_file(live, &(struct iovec){zero_byte, 1}, 1, live->extent_end + headroom - 1);
    }
}

static void init_control(ucsprof_live_file_t *live, const ucsprof_entry_t *process_entry)
{
    ucsprof_control_t *control = live->control;
    uint64_t run = live->run;
    uint8_t *payload = control->process_info_payload;
    size_t payload_size;

    ASSERT(ucsprof_entry_get_max_size(process_entry) <= sizeof(control->process_info_payload));
    payload_size = (size_t)(ucsprof_entry_put(payload, process_entry) - payload);
    ucsprof_header_init(&control->header, run, UCSPROF_FEATURE_LIVE | UCSPROF_FEATURE_HISTORY);
    control->extent =
        ucsprof_chunk_create(UCSPROF_CHUNK_EXTENT, run, 0, nullptr,
                             live->extent_end - offsetof(ucsprof_control_t, first_extent));
    control->process_info =
        ucsprof_chunk_create(UCSPROF_CHUNK_PROCESS, run, 0, payload, payload_size);
    control->device = live->file->device;
    control->inode = live->file->inode;
}

static uint64_t get_timestamp_page(void)
{
    return ucsprof_align(UCSPROF_CONTROL_SIZE, (uint64_t)getpagesize());
}

int ucsprof_live_file_open(ucsprof_live_file_t *live, ucsprof_file_t *file,
                           const ucsprof_entry_t *process_entry)
{
    uint64_t page_size = (uint64_t)getpagesize();
    uint64_t timestamp_page = get_timestamp_page();
    int result;

    *live = (ucsprof_live_file_t){.file = file,
                                  .extent_end = timestamp_page + page_size,
                                  .run = process_entry->numbers[UCSPROF_PROCESS_RUN],
                                  .first_mapping = ucsprof_mapping_table_get_count()};
    live->reserved_end = live->extent_end;
    /* Two writes, so that the timestamp's page shares no folio with those that records touch. */
    result = write_zeros(live, 0, timestamp_page);
    result = result ?: write_zeros(live, timestamp_page, live->extent_end);
    result = result ?: ucsprof_liveness_open(&ucsprof_liveness, file, timestamp_page);
    result = result
                 ?: ucsprof_file_map(file, 0, UCSPROF_CONTROL_SIZE, MADV_NORMAL,
                                     (void **)&live->control);
    if (result == 0) {
        live->mapped_end = ucsprof_liveness.page + page_size;
        init_control(live, process_entry);
        add_headroom(live, zeros);
    }
    return result;
}

void ucsprof_live_file_close(ucsprof_live_file_t *live)
{
    if (live->control != nullptr) {
        munmap(live->control, UCSPROF_CONTROL_SIZE);
    }
    live->control = nullptr;
    ucsprof_liveness_close(&ucsprof_liveness);
}

static uint32_t get_mapping_count(const ucsprof_live_file_t *live)
{
    return ucsprof_mapping_table_get_count() - live->first_mapping;
}

static const ucsprof_mapping_t *get_mapping(const ucsprof_live_file_t *live, uint32_t index)
{
    return ucsprof_mapping_table_get(live->first_mapping + index);
}

static uint64_t get_blocks_end(const ucsprof_extent_t *extent)
{
    uint64_t block_count = ACQUIRE(extent->blocks);

    return LOAD(extent->first_block) + block_count * UCSPROF_BLOCK_SIZE;
}

static char *get_address(const ucsprof_mapping_t *mapping, uint64_t offset)
{
    return (char *)mapping->extent + (offset - mapping->offset);
}

/* Maps the `size` bytes after the last extent. The mapping may begin up to a page before them. */
static int map_next_range(const ucsprof_live_file_t *live, size_t size, char **address)
{
    size_t prefix_size = (live->extent_end - 1) % (size_t)getpagesize() + 1;
    int result =
        ucsprof_file_map(live->file, live->extent_end, size, MADV_DONTFORK, (void **)address);

    if (result != 0) {
        /* With an old size of 0, mremap() maps a shared file again without a descriptor. */
        char *start = mremap(live->mapped_end - prefix_size, 0, prefix_size + size, MREMAP_MAYMOVE);

        if (start == MAP_FAILED) {
            return result;
        }
        *address = start + prefix_size;
    }
    /* After mlockall(MCL_FUTURE), the rings would use up the host's RLIMIT_MEMLOCK. */
    (void)munlock(*address, size);
    return 0;
}

/* Maps an extent with capacity for `block_count` blocks, none of which is reserved yet. */
static int add_extent(ucsprof_live_file_t *live, uint64_t block_count)
{
    uint32_t index = get_mapping_count(live);
    uint64_t offset = live->extent_end;
    uint64_t first_block = ucsprof_align(offset + sizeof(ucsprof_extent_t), ZERO_PAGE_SIZE);
    uint64_t size = first_block - offset + block_count * UCSPROF_BLOCK_SIZE;
    size_t page_offset = offset % (size_t)getpagesize();
    char *address;
    ucsprof_extent_t *extent;
    int result = map_next_range(live, size, &address);

    if (result != 0) {
        return result;
    }
    extent = (ucsprof_extent_t *)address;
    result = reserve_range(live, address, offset, first_block);
    if (result != 0 || !ucsprof_mapping_table_append((ucsprof_mapping_t){offset, size, extent})) {
        munmap(address - page_offset, page_offset + size);
        return result ?: -ENOMEM;
    }
    /* A store to the file can fault and move it, so the layout comes first. */
    live->reserved_end = first_block;
    live->extent_end = offset + size;
    live->mapped_end = address + size;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    extent->chunk = ucsprof_chunk_create(UCSPROF_CHUNK_EXTENT, live->run, 0, nullptr,
                                         size - sizeof(extent->chunk));
    RELEASE(extent->first_block, first_block);
    RELEASE(*(index ? &get_mapping(live, index - 1)->extent->next : &live->control->first_extent),
            offset);
    if (live->block_count >= STEP_BLOCKS) {
        /* The guard byte is now in the padding after `extent`. */
        add_headroom(live, get_guard_byte(live));
    }
    return 0;
}

/* The first extent is small, to keep a short run quick. Each later one adds half of the file's
 * size, or the minimum if address space is short. */
static int extend_mappings(ucsprof_live_file_t *live)
{
    uint64_t block_count =
        MIN(ucsprof_align(live->block_count / 2, STEP_BLOCKS), MAX_EXTENT_BLOCKS);

    return block_count > MIN_EXTENT_BLOCKS && add_extent(live, block_count) == 0
               ? 0
               : add_extent(live, MIN_EXTENT_BLOCKS);
}

static int reserve_step(ucsprof_live_file_t *live, uint64_t step, ucsprof_block_range_t *new_blocks)
{
    const ucsprof_mapping_t *mapping = get_mapping(live, get_mapping_count(live) - 1);
    uint64_t aligned_end = ucsprof_align(live->reserved_end + SHORT_STEP, step);
    /* A short remainder of the extent is not worth a stall of its own. */
    uint64_t end =
        aligned_end + SHORT_STEP > live->extent_end || live->reserved_end + step >= live->extent_end
            ? live->extent_end
            : aligned_end;
    uint64_t offset = get_blocks_end(mapping->extent);
    int result =
        reserve_range(live, get_address(mapping, live->reserved_end), live->reserved_end, end);

    if (result == 0) {
        *get_address(mapping, live->reserved_end) = 0;
        *new_blocks = (ucsprof_block_range_t){get_address(mapping, offset), offset,
                                              (end - offset) / UCSPROF_BLOCK_SIZE};
        live->reserved_end = end;
        live->block_count += new_blocks->count;
        RELEASE(mapping->extent->blocks, mapping->extent->blocks + new_blocks->count);
    }
    return result;
}

[[gnu::no_sanitize("thread")]] void ucsprof_live_file_probe(const ucsprof_live_file_t *live)
{
    ASSERT_LOCK_HELD();
    if (live->block_count > 0) {
        ucsprof_live_file_verify(live);
        (void)*(volatile char *)get_last_reserved_byte(live);
    }
}

int ucsprof_live_file_grow(ucsprof_live_file_t *live, ucsprof_block_range_t *new_blocks)
{
    int result = live->reserved_end == live->extent_end ? extend_mappings(live) : 0;

    if (result == 0 && reserve_step(live, LONG_STEP, new_blocks) != 0) {
        result = reserve_step(live, SHORT_STEP, new_blocks);
    }
    return result;
}

/* Returns nullptr unless the whole range is reserved and lies in one mapping. */
static const void *find_address(const ucsprof_live_file_t *live, uint64_t offset, size_t size)
{
    uint32_t count = get_mapping_count(live);
    const ucsprof_mapping_t *mapping;
    uint32_t index = 0;

    if (offset + size <= UCSPROF_CONTROL_SIZE) {
        return (const char *)live->control + offset;
    }
    if (count == 0) {
        return nullptr;
    }
    /* Binary search for the last mapping that starts at or before `offset`. */
    for (; count > 1; count -= count / 2) {
        index += get_mapping(live, index + count / 2)->offset <= offset ? count / 2 : 0;
    }
    mapping = get_mapping(live, index);
    return offset >= mapping->offset && offset + size <= get_blocks_end(mapping->extent)
               ? get_address(mapping, offset)
               : nullptr;
}

/* Other threads keep recording. Unlike memcpy(), this reads each word once, atomically and in
 * order. */
[[gnu::no_sanitize("thread")]] bool
ucsprof_live_file_read(const ucsprof_live_file_t *live, void *buffer, size_t size, uint64_t offset)
{
    const volatile uint64_t *words =
        offset < INT64_MAX ? find_address(live, offset, size) : nullptr;

    if (words == nullptr) {
        return false;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < size / sizeof(*words); i++) {
        uint64_t word = words[i];

        memcpy((char *)buffer + i * sizeof(word), &word, sizeof(word));
    }
    /* Orders the caller's next read after these. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return true;
}

/* --- Faults --- */

bool ucsprof_live_file_contains(const ucsprof_live_file_t *live, const void *address)
{
    const ucsprof_control_t *control = LOAD(live->control);

    return control != nullptr &&
           ((uintptr_t)address - (uintptr_t)control < UCSPROF_CONTROL_SIZE ||
            (uintptr_t)address - (uintptr_t)ucsprof_liveness.page < (size_t)getpagesize() ||
            ucsprof_mapping_table_find(address) >= live->first_mapping);
}

bool ucsprof_live_file_is_damaged(const ucsprof_live_file_t *live)
{
    int fd = ucsprof_file_get_fd(live->file);
    ucsprof_header_t header;
    struct stat status;

    return fstat(fd, &status) == 0 &&
           ((uint64_t)status.st_size < live->reserved_end ||
            (pread(fd, &header, sizeof(header), 0) == sizeof(header) && header.run != live->run));
}

void ucsprof_live_file_raise_fault(const ucsprof_live_file_t *live)
{
    ucsprof_signal_guard_t guard;

    /* Another thread may be replacing the control block. */
    ucsprof_lock(&guard);
    if (live->control->header.run != live->run) {
        (void)ucsprof_map_empty_file_at(live->control, UCSPROF_CONTROL_SIZE, MAP_FIXED);
        (void)*(volatile uint64_t *)&live->control->header.run;
    }
    ucsprof_unlock(&guard);
}

static int map_again(ucsprof_live_file_t *live)
{
    int result = ucsprof_liveness_move(&ucsprof_liveness, live->file, get_timestamp_page());

    result =
        result
            ?: ucsprof_file_map_at(live->file, 0, UCSPROF_CONTROL_SIZE, MADV_NORMAL, live->control);
    for (uint32_t i = 0; result == 0 && i < get_mapping_count(live); i++) {
        const ucsprof_mapping_t *mapping = get_mapping(live, i);

        result = ucsprof_file_map_at(live->file, mapping->offset, mapping->size, MADV_DONTFORK,
                                     mapping->extent);
        (void)munlock(mapping->extent, mapping->size);
    }
    return result;
}

int ucsprof_live_file_move(ucsprof_live_file_t *live, const char *directory)
{
    ucsprof_file_t *file = live->file;
    const char *name = file->path + ucsprof_path_get_directory_length(file->path);
    ucsprof_file_t copy = {};
    int result = ucsprof_path_get_sibling(copy.path, directory, name) ?: ucsprof_file_create(&copy);

    /* Nothing may change during the copy. */
    if (result == 0 &&
        !(ucsprof_mapping_table_revoke(live->first_mapping) &&
          ucsprof_map_empty_file_at(live->control, UCSPROF_CONTROL_SIZE, MAP_FIXED))) {
        result = -ENOMEM;
    }
    result = result ?: ucsprof_file_copy(&copy, file, live->reserved_end);
    if (result != 0) {
        ucsprof_file_discard(&copy);
        return result;
    }
    ucsprof_file_discard(file);
    *file = copy;
    result = map_again(live);
    if (result == 0) {
        live->control->device = file->device;
        live->control->inode = file->inode;
        STORE(live->control->death_is_stamped, 0);
        add_headroom(live, zeros);
    }
    return result;
}
