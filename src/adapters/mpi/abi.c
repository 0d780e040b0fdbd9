/* Recognizes the MPI library by its symbols, and holds the constants of each family's <mpi.h>. */
#include "adapters/mpi/abi.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>

abi_t abi;

typedef struct {
    size_t index; /* counts down to the module */
    char path[PATH_MAX];
} module_query_t;

static int copy_module_path(struct dl_phdr_info *module, size_t, void *data)
{
    module_query_t *query = data;

    if (query->index-- > 0) {
        return 0;
    }
    snprintf(query->path, sizeof(query->path), "%s", module->dlpi_name);
    return 1;
}

static bool is_own_address(void *address)
{
    Dl_info own;
    Dl_info other;

    return dladdr(&abi, &own) && dladdr(address, &other) && own.dli_fbase == other.dli_fbase;
}

/* dlopen() is not called inside dl_iterate_phdr(), because they take two locks in opposite order.
 * The module that has the symbol stays open, so that its address stays valid. */
static void *search_modules(const char *name)
{
    module_query_t query;

    for (size_t i = 1; query.index = i, dl_iterate_phdr(copy_module_path, &query); i++) {
        void *module = dlopen(query.path, RTLD_LAZY | RTLD_NOLOAD);
        void *address = module ? dlsym(module, name) : nullptr;

        if (address != nullptr && !is_own_address(address)) {
            return address;
        }
        if (module != nullptr) {
            dlclose(module);
        }
    }
    return nullptr;
}

static void *find_symbol(void *scope, const char *name)
{
    int saved_errno = adapter_enter_internal();
    void *address = dlsym(scope, name) ?: search_modules(name);

    dlerror(); /* the program must not see an error of ours */
    adapter_exit_internal(saved_errno);
    return address;
}

void *abi_find_next(const char *name)
{
    return find_symbol(RTLD_NEXT, name);
}

/* The executable comes first, because it may hold a copy of a library's variable. */
static word_t find_variable(const char *name)
{
    return (word_t)find_symbol(RTLD_DEFAULT, name);
}

static const char *missing_name;

static void *find_function(const char *name)
{
    void *function = find_symbol(RTLD_DEFAULT, name);

    missing_name = function ? missing_name : name;
    return function;
}

static void load_open_mpi(void)
{
    static const char *const f2c_names[HANDLE_KIND_COUNT] = {
        [HANDLE_COMM] = "PMPI_Comm_f2c",       [HANDLE_TYPE] = "PMPI_Type_f2c",
        [HANDLE_REQUEST] = "PMPI_Request_f2c", [HANDLE_WINDOW] = "PMPI_Win_f2c",
        [HANDLE_MESSAGE] = "PMPI_Message_f2c", [HANDLE_OP] = "PMPI_Op_f2c",
        [HANDLE_SESSION] = "PMPI_Session_f2c"};

    abi = (abi_t){.status_size = 24,
                  .any_source = -1,
                  .any_tag = -1,
                  .proc_null = -2,
                  .root = -4,
                  .thread_multiple = 3,
                  .cartesian_topology = 1,
                  .distributed_graph_topology = 3,
                  .truncation_error = 15,
                  .world = find_variable("ompi_mpi_comm_world"),
                  .null_comm = find_variable("ompi_mpi_comm_null"),
                  .no_op = find_variable("ompi_mpi_op_no_op"),
                  .sentinels[LANGUAGE_C] = {.in_place = 1}};
    for (size_t i = 0; i < HANDLE_KIND_COUNT; i++) {
        abi.f2c[i] = i == HANDLE_SESSION ? find_symbol(RTLD_DEFAULT, f2c_names[i])
                                         : find_function(f2c_names[i]);
    }
}

static void load_mpich(void)
{
    abi = (abi_t){.is_mpich = true,
                  .status_size = 20,
                  .any_source = -2,
                  .any_tag = -1,
                  .proc_null = -1,
                  .root = -3,
                  .thread_multiple = 3,
                  .cartesian_topology = 2,
                  .distributed_graph_topology = 3,
                  .truncation_error = 14,
                  .world = 0x44000000,
                  .null_comm = 0x04000000,
                  .no_op = 0x5800000e,
                  .sentinels[LANGUAGE_C] = {UINTPTR_MAX, 1, 1}};
}

static void load_standard(void)
{
    abi = (abi_t){.is_standard = true,
                  .status_size = 32,
                  .any_source = -1,
                  .any_tag = -2,
                  .proc_null = -3,
                  .root = -4,
                  .thread_multiple = 4096,
                  .cartesian_topology = 211,
                  .distributed_graph_topology = 213,
                  .truncation_error = 15,
                  .world = 0x101,
                  .null_comm = 0x100,
                  .no_op = 0x3d,
                  .sentinels[LANGUAGE_C] = {.in_place = 1},
                  .get_count_c = find_function("PMPI_Get_count_c"),
                  .test_cancelled = find_function("PMPI_Test_cancelled")};
}

status_t abi_read_standard_status(const void *status)
{
    constexpr handle_t MPI_BYTE = 0x247;
    const int *fields = status;
    int64_t bytes = 0;
    int is_cancelled = 0;

    abi.get_count_c(status, MPI_BYTE, &bytes);
    abi.test_cancelled(status, &is_cancelled);
    return (status_t){fields[0], fields[1], bytes > 0 ? (uint64_t)bytes : 0, is_cancelled != 0};
}

/* Returns the major version of the standard ABI, or a number below 1 if the library has its own. */
static int get_standard_version(void)
{
    int (*get_version)(int *major, int *minor) = find_symbol(RTLD_DEFAULT, "PMPI_Abi_get_version");
    int major = 0;
    int minor;

    if (get_version != nullptr) {
        get_version(&major, &minor);
    }
    return major;
}

static void load_functions(void)
{
    abi.initialized = find_function("PMPI_Initialized");
    abi.finalized = find_function("PMPI_Finalized");
    abi.query_thread = find_function("PMPI_Query_thread");
    abi.error_class = find_function("PMPI_Error_class");
    abi.type_size_x = find_function("PMPI_Type_size_x");
    abi.comm_rank = find_function("PMPI_Comm_rank");
    abi.comm_size = find_function("PMPI_Comm_size");
    abi.comm_test_inter = find_function("PMPI_Comm_test_inter");
    abi.comm_group = find_function("PMPI_Comm_group");
    abi.comm_remote_group = find_function("PMPI_Comm_remote_group");
    abi.group_size = find_function("PMPI_Group_size");
    abi.group_rank = find_function("PMPI_Group_rank");
    abi.group_from_session_pset = find_symbol(RTLD_DEFAULT, "PMPI_Group_from_session_pset");
    abi.group_translate_ranks = find_function("PMPI_Group_translate_ranks");
    abi.group_free = find_function("PMPI_Group_free");
    abi.topo_test = find_function("PMPI_Topo_test");
    abi.cartdim_get = find_function("PMPI_Cartdim_get");
    abi.graph_neighbors_count = find_function("PMPI_Graph_neighbors_count");
    abi.dist_graph_neighbors_count = find_function("PMPI_Dist_graph_neighbors_count");
}

static bool is_supported;

/* MPICH's <mpi.h> defines MPI_DUP_FN as MPIR_Dup_fn, so each library of its ABI exports that. */
static void load_once(void)
{
    int standard_version = get_standard_version();
    char cause[128];

    /* A library of the standard ABI may be built on one that exports its family's symbols. */
    if (standard_version == 1) {
        load_standard();
    } else if (standard_version < 1 && find_variable("ompi_mpi_comm_world") != 0) {
        load_open_mpi();
    } else if (standard_version < 1 && find_variable("MPIR_Dup_fn") != 0) {
        load_mpich();
    } else {
        adapter_warn("MPI calls are not recorded",
                     "the MPI library has an unknown ABI: expected that of Open MPI or MPICH, or "
                     "version 1 of the standard ABI");
        return;
    }
    load_functions();
    is_supported = missing_name == nullptr;
    if (!is_supported) {
        snprintf(cause, sizeof(cause), "the MPI library has no %s", missing_name);
        adapter_warn("MPI calls are not recorded", cause);
    }
}

bool abi_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_once);
    return is_supported;
}

bool abi_has_world(void)
{
    int is_initialized = 0;
    int is_finalized = 0;

    return abi.initialized(&is_initialized) == MPI_SUCCESS && is_initialized &&
           abi.finalized(&is_finalized) == MPI_SUCCESS && !is_finalized;
}

static word_t read_pointer_variable(const char *name)
{
    const word_t *variable = (const word_t *)find_variable(name);

    return variable ? *variable : 0;
}

static void load_fortran_sentinels(void)
{
    auto sentinels = &abi.sentinels[LANGUAGE_FORTRAN];

    if (!abi.is_mpich) {
        sentinels->in_place = find_variable("mpi_fortran_in_place_");
        sentinels->status_ignore = find_variable("mpi_fortran_status_ignore_");
        sentinels->statuses_ignore = find_variable("mpi_fortran_statuses_ignore_");
        return;
    }
    /* MPICH sets these variables in the first Fortran call, which has not been made yet. */
    void (*initialize)(void) = (void (*)(void))find_variable("mpirinitf_");
    if (initialize != nullptr) {
        initialize();
    }
    sentinels->in_place = read_pointer_variable("MPIR_F_MPI_IN_PLACE");
    sentinels->status_ignore = read_pointer_variable("MPI_F_STATUS_IGNORE");
    sentinels->statuses_ignore = read_pointer_variable("MPI_F_STATUSES_IGNORE");
}

static void load_f08_sentinels(void)
{
    auto sentinels = &abi.sentinels[LANGUAGE_F08];

    if (!abi.is_mpich) {
        abi_load_sentinels(LANGUAGE_FORTRAN);
        *sentinels = abi.sentinels[LANGUAGE_FORTRAN];
        return;
    }
    sentinels->in_place = find_variable("MPIR_F08_MPI_IN_PLACE");
    sentinels->status_ignore = read_pointer_variable("MPI_F08_STATUS_IGNORE");
    sentinels->statuses_ignore = read_pointer_variable("MPI_F08_STATUSES_IGNORE");
}

void abi_load_sentinels(language_t language)
{
    static pthread_once_t onces[LANGUAGE_COUNT] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT,
                                                   PTHREAD_ONCE_INIT};

    if (language != LANGUAGE_C && !abi.is_standard) {
        pthread_once(&onces[language],
                     language == LANGUAGE_F08 ? load_f08_sentinels : load_fortran_sentinels);
    }
}
