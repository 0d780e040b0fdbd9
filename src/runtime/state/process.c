/* The state that every layer reads. */
#include "runtime/state/process.h"

#include <ucsprof/abi.h>
#include <unistd.h>

static const uint64_t off_site_key = 0;
const uint64_t ucsprof_closed_site_key = ~(uint64_t)UCSPROF_GENERATION_PAUSED << 32;

int ucsprof_enabled = 1;
alignas(64) ucsprof_hot_t ucsprof_hot = {.site_key = &ucsprof_closed_site_key};
ucsprof_config_t ucsprof_config;
ucsprof_process_t ucsprof_process;
UCSPROF_WIPE_ON_FORK(ucsprof_process);

static int original_pid;

void ucsprof_process_set_original(void)
{
    original_pid = getpid();
}

bool ucsprof_is_child(void)
{
    return original_pid != 0 && original_pid != getpid();
}

void ucsprof_publish_site_key(bool is_on, const uint64_t *site_key)
{
    RELEASE(ucsprof_hot.site_key, site_key);
    RELEASE(UCSPROF_ABI_.site_key, is_on ? site_key : &off_site_key);
    STORE(ucsprof_enabled, is_on);
}
