/* The binary interface of the MPI library in this process.
 *
 * The adapter is compiled without <mpi.h>, so that one build serves Open MPI, the MPICH family and
 * the standard ABI of MPI 5. Every argument of an MPI function is an integer or a pointer, and is
 * passed as a word_t. */
#ifndef UCSPROF_ADAPTERS_MPI_ABI_H
#define UCSPROF_ADAPTERS_MPI_ABI_H

#include "adapters/adapter.h"

#include <string.h>

#pragma GCC visibility push(hidden)

typedef uintptr_t word_t;

/* A C handle: a zero-extended int in MPICH, and otherwise a pointer. */
typedef uintptr_t handle_t;

typedef enum {
    HANDLE_COMM,
    HANDLE_TYPE,
    HANDLE_REQUEST,
    HANDLE_WINDOW,
    HANDLE_MESSAGE,
    HANDLE_OP,
    HANDLE_SESSION,
    HANDLE_KIND_COUNT
} handle_kind_t;

/* The language bindings, which have different addresses for MPI_IN_PLACE and the like. */
typedef enum : uint8_t {
    LANGUAGE_C,
    LANGUAGE_FORTRAN, /* mpif.h and `use mpi` */
    LANGUAGE_F08,
    LANGUAGE_COUNT
} language_t;

constexpr int MPI_SUCCESS = 0;
constexpr int MPI_UNDEFINED = -32766;

/* Holds a status of any library and language. */
typedef struct {
    uint64_t words[4];
} status_storage_t;

/* The contents of a status. */
typedef struct {
    int source;
    int tag;
    uint64_t bytes;
    bool is_cancelled;
} status_t;

typedef struct {
    bool is_mpich;
    bool is_standard; /* it defines no Fortran constants, so only C calls are recorded */
    uint32_t status_size;
    int any_source;
    int any_tag;
    int proc_null;
    int root;
    int thread_multiple;
    int cartesian_topology;
    int distributed_graph_topology;
    int truncation_error;
    handle_t world;
    handle_t null_comm;
    handle_t no_op;
    struct {
        word_t in_place;
        word_t status_ignore;
        word_t statuses_ignore;
    } sentinels[LANGUAGE_COUNT];

    /* The PMPI functions that the adapter calls. Only Open MPI has `f2c`. */
    handle_t (*f2c[HANDLE_KIND_COUNT])(int handle);
    int (*initialized)(int *flag);
    int (*finalized)(int *flag);
    int (*query_thread)(int *level);
    int (*error_class)(int code, int *error_class);
    int (*type_size_x)(handle_t type, int64_t *size);
    int (*comm_rank)(handle_t comm, int *rank);
    int (*comm_size)(handle_t comm, int *size);
    int (*comm_test_inter)(handle_t comm, int *flag);
    int (*comm_group)(handle_t comm, void *group);
    int (*comm_remote_group)(handle_t comm, void *group);
    int (*group_size)(handle_t group, int *size);
    int (*group_rank)(handle_t group, int *rank);
    int (*group_translate_ranks)(handle_t group, int count, const int *ranks, handle_t other_group,
                                 int *other_ranks);
    int (*group_free)(void *group);
    int (*topo_test)(handle_t comm, int *topology);
    int (*cartdim_get)(handle_t comm, int *dimension_count);
    int (*graph_neighbors_count)(handle_t comm, int rank, int *count);
    int (*dist_graph_neighbors_count)(handle_t comm, int *in_degree, int *out_degree,
                                      int *weighted);
    /* nullptr in a library without sessions. */
    int (*group_from_session_pset)(handle_t session, const char *name, void *group);
    /* Only for the standard ABI. */
    int (*get_count_c)(const void *status, handle_t type, int64_t *count);
    int (*test_cancelled)(const void *status, int *flag);
} abi_t;

extern abi_t abi;

/* Returns the definition of `name` that the adapter's own hides, or nullptr. It is also found in a
 * library that was opened with RTLD_LOCAL, as Python opens its extensions. */
void *abi_find_next(const char *name);

/* Fills `abi`, once. Returns false, with a warning, if the library has another ABI. */
bool abi_load(void);

/* True between MPI_Init and MPI_Finalize. */
bool abi_has_world(void);

/* Sets abi.sentinels[language] for Fortran. Call it before the first call in that language. */
void abi_load_sentinels(language_t language);

/* Reads element `index` of an array of C handles. */
static inline handle_t abi_read_handle(const void *handles, size_t index)
{
    return abi.is_mpich ? ((const uint32_t *)handles)[index] : ((const handle_t *)handles)[index];
}

static inline handle_t abi_convert_handle(handle_kind_t kind, int fortran_handle)
{
    return abi.is_mpich ? (uint32_t)fortran_handle : abi.f2c[kind](fortran_handle);
}

/* The standard ABI leaves the layout of the size and of the cancel flag to the library. */
status_t abi_read_standard_status(const void *status);

/* Both families give a Fortran status the layout of the C one. It may be aligned only as an int.
 */
static inline status_t abi_read_status(const void *status)
{
    const int *fields = status;
    uint64_t bytes;

    if (abi.is_mpich) {
        bytes = (uint32_t)fields[0] | (uint64_t)((uint32_t)fields[1] >> 1) << 32;
        return (status_t){fields[2], fields[3], bytes, fields[1] & 1};
    }
    if (__builtin_expect(abi.is_standard, 0)) {
        return abi_read_standard_status(status);
    }
    memcpy(&bytes, &fields[4], sizeof(bytes));
    return (status_t){fields[0], fields[1], bytes, fields[3] != 0};
}

/* Returns the bytes in `count` elements. With none, `type` may be a null handle. */
static inline uint64_t abi_get_bytes(int64_t count, handle_t type)
{
    int64_t size = 0;

    if (count > 0) {
        abi.type_size_x(type, &size);
    }
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

#pragma GCC visibility pop

#endif
