/* The table of input formats. */
#include "reader/input/formats.h"

#include "reader/input/native.h"
#include "reader/input/ucx.h"
#include "reader/input/ucx_header.h"

#include <errno.h>
#include <unistd.h>

/* UCX's files have no magic number, so their weaker test comes last. */
static const input_format_t formats[] = {
    {native_matches_prefix, native_read_sections},
    {ucx_matches_prefix, ucx_read_sections},
};

ssize_t read_fully(int fd, void *buffer, size_t size)
{
    size_t done = 0;

    while (done < size) {
        ssize_t result = read(fd, (char *)buffer + done, size - done);

        if (result == 0) {
            break;
        }
        if (result < 0 && errno != EINTR) {
            return -1;
        }
        done += (size_t)MAX(result, 0);
    }
    return (ssize_t)done;
}

bool read_prefix(int fd, input_prefix_t *prefix)
{
    ssize_t size;

    *prefix = (input_prefix_t){};
    size = read_fully(fd, prefix->bytes, sizeof(prefix->bytes));
    prefix->size = (size_t)MAX(size, 0);
    return size >= 0;
}

const input_format_t *find_input_format(const input_prefix_t *prefix)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i].matches(prefix)) {
            return &formats[i];
        }
    }
    return nullptr;
}

const char *describe_unknown_format(const input_prefix_t *prefix)
{
    if (prefix->size == 0) {
        return "the file is empty";
    }
    if (prefix->bytes[0] == 0x1f && prefix->bytes[1] == 0x8b) {
        return "compressed with gzip; for a profile, use `zcat FILE | profile_dump -`";
    }
    return "not a profile: neither ucsprof nor UCX wrote this file";
}
