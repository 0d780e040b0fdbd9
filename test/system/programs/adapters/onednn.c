/* Runs one oneDNN primitive 25 times. It knows nothing of ITT or the profiler. */
#include "adapters/common.h"

#include <dnnl.h>

#define OK(call) CHECK((call) == dnnl_success)

static dnnl_primitive_desc_t describe_relu(dnnl_engine_t engine, dnnl_memory_t *memory)
{
    const dnnl_dims_t dims = {64, 64};
    dnnl_primitive_desc_t description;
#if DNNL_VERSION_MAJOR < 3
    dnnl_memory_desc_t layout;
    dnnl_eltwise_desc_t relu;
    OK(dnnl_memory_desc_init_by_tag(&layout, 2, dims, dnnl_f32, dnnl_ab));
    OK(dnnl_memory_create(memory, &layout, engine, DNNL_MEMORY_ALLOCATE));
    OK(dnnl_eltwise_forward_desc_init(&relu, dnnl_forward, dnnl_eltwise_relu, &layout, 0, 0));
    OK(dnnl_primitive_desc_create(&description, &relu, nullptr, engine, nullptr));
#else
    dnnl_memory_desc_t layout;
    OK(dnnl_memory_desc_create_with_tag(&layout, 2, dims, dnnl_f32, dnnl_ab));
    OK(dnnl_memory_create(memory, layout, engine, DNNL_MEMORY_ALLOCATE));
    OK(dnnl_eltwise_forward_primitive_desc_create(
        &description, engine, dnnl_forward, dnnl_eltwise_relu, layout, layout, 0, 0, nullptr));
    dnnl_memory_desc_destroy(layout);
#endif
    return description;
}

int main(void)
{
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_memory_t memory;
    dnnl_primitive_t relu;
    OK(dnnl_engine_create(&engine, dnnl_cpu, 0));
    OK(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    dnnl_primitive_desc_t description = describe_relu(engine, &memory);
    OK(dnnl_primitive_create(&relu, description));

    const dnnl_exec_arg_t operands[] = {{DNNL_ARG_SRC, memory}, {DNNL_ARG_DST, memory}};
    for (int i = 0; i < 25; i++) {
        OK(dnnl_primitive_execute(relu, stream, 2, operands));
    }
    OK(dnnl_stream_wait(stream));
    dnnl_primitive_destroy(relu);
    dnnl_primitive_desc_destroy(description);
    dnnl_memory_destroy(memory);
    dnnl_stream_destroy(stream);
    dnnl_engine_destroy(engine);
    return 0;
}
