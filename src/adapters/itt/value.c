/* Converts ITT's typed values. */
#include "adapters/itt/value.h"

#include "adapters/itt/abi.h"

#include <string.h>

static itt_value_t make_integer(int64_t number)
{
    return (itt_value_t){.type = UCSPROF_INT64, .bits = (uint64_t)number};
}

static itt_value_t make_double(double number)
{
    itt_value_t value = {.type = UCSPROF_DOUBLE};
    memcpy(&value.bits, &number, sizeof(number));
    return value;
}

itt_value_t itt_read_number(int itt_type, const void *data)
{
    switch (itt_type) {
    case ITT_FLOAT:
        return make_double(*(const float *)data);
    case ITT_DOUBLE:
        return make_double(*(const double *)data);
    case ITT_S64:
        return make_integer(*(const int64_t *)data);
    case ITT_U32:
        return make_integer(*(const uint32_t *)data);
    case ITT_S32:
        return make_integer(*(const int32_t *)data);
    case ITT_U16:
        return make_integer(*(const uint16_t *)data);
    case ITT_S16:
        return make_integer(*(const int16_t *)data);
    default:
        return (itt_value_t){.type = UCSPROF_UINT64, .bits = *(const uint64_t *)data};
    }
}

itt_value_t itt_make_array(int itt_type, const void *data, size_t count)
{
    static const struct {
        ucsprof_type_t type;
        size_t size;
    } elements[] = {
        [ITT_UNKNOWN] = {UCSPROF_BYTES, 1}, [ITT_U64] = {UCSPROF_UINT64, 8},
        [ITT_S64] = {UCSPROF_INT64, 8},     [ITT_U32] = {UCSPROF_UINT32, 4},
        [ITT_S32] = {UCSPROF_INT32, 4},     [ITT_U16] = {UCSPROF_UINT16, 2},
        [ITT_S16] = {UCSPROF_INT16, 2},     [ITT_FLOAT] = {UCSPROF_FLOAT, 4},
        [ITT_DOUBLE] = {UCSPROF_DOUBLE, 8},
    };
    int index = itt_type >= ITT_U64 && itt_type <= ITT_DOUBLE ? itt_type : ITT_UNKNOWN;
    return (itt_value_t){.type = elements[index].type,
                         .data = data,
                         .count = count,
                         .element_size = elements[index].size};
}

void itt_record_value(ucsprof_site_t *site, itt_value_t value)
{
    if (value.data != nullptr) {
        ucsprof_array(site, value.type, value.data, value.count);
    } else if (value.type == UCSPROF_INT64) {
        ucsprof_int(site, (int64_t)value.bits);
    } else if (value.type == UCSPROF_UINT64) {
        ucsprof_uint(site, value.bits);
    } else if (value.type == UCSPROF_POINTER) {
        ucsprof_pointer(site, (const void *)(uintptr_t)value.bits);
    } else {
        double number;
        memcpy(&number, &value.bits, sizeof(number));
        ucsprof_double(site, number);
    }
}
