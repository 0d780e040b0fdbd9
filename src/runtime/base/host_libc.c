/* Everything that the runtime asks of the dynamic linker. */
#include "runtime/base/host_libc.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdlib.h>

/* Weak, so that a fully static program links without them. dlopen() and dlmopen() are looked up by
 * name, because a reference to either makes the linker warn about such a program. */
#pragma weak dlsym
#pragma weak dladdr
#pragma weak dladdr1
#pragma weak dlinfo

static int register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *)
{
    return pthread_atfork(prepare, parent, child);
}

ucsprof_host_libc_t ucsprof_host_libc = {pthread_key_create, pthread_setspecific, on_exit,
                                         register_atfork};

static bool is_in_secondary_namespace(void)
{
    Lmid_t namespace_id = LM_ID_BASE;
    void *link_map = nullptr;
    Dl_info module;

    return dladdr1 != nullptr && dlinfo != nullptr && dlsym != nullptr &&
           dladdr1(&ucsprof_host_libc, &module, &link_map, RTLD_DL_LINKMAP) != 0 &&
           dlinfo(link_map, RTLD_DI_LMID, &namespace_id) == 0 && namespace_id != LM_ID_BASE;
}

void ucsprof_host_libc_init(void)
{
    typeof(&dlmopen) open_in_namespace =
        is_in_secondary_namespace() ? dlsym(RTLD_DEFAULT, "dlmopen") : nullptr;
    void *libc = open_in_namespace ? open_in_namespace(LM_ID_BASE, LIBC_SO, RTLD_LAZY | RTLD_NOLOAD)
                                   : nullptr;
    ucsprof_host_libc_t *host = &ucsprof_host_libc;

    if (libc != nullptr) {
        host->key_create = dlsym(libc, "pthread_key_create") ?: (void *)host->key_create;
        host->setspecific = dlsym(libc, "pthread_setspecific") ?: (void *)host->setspecific;
        host->on_exit = dlsym(libc, "on_exit") ?: (void *)host->on_exit;
        host->register_atfork = dlsym(libc, "__register_atfork") ?: (void *)host->register_atfork;
    }
}

void ucsprof_pin_module(void)
{
    Dl_info module;

    if (dladdr != nullptr && dlsym != nullptr && dladdr(&ucsprof_host_libc, &module) != 0) {
        typeof(&dlopen) open_module = dlsym(RTLD_DEFAULT, "dlopen");

        if (open_module != nullptr) {
            (void)open_module(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        }
        (void)dlerror();
    }
}

const char *ucsprof_get_module_path(const void *address)
{
    Dl_info module;

    return dladdr != nullptr && dladdr(address, &module) != 0 ? module.dli_fname ?: "" : "";
}
