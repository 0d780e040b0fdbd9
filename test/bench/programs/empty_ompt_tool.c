/* An OMPT tool with empty callbacks for the events of a region: the floor for the adapter. */
#include "../../../src/adapters/openmp/ompt_abi.h"

static void ignore_event(void)
{
}

static int initialize_tool(ompt_lookup_t *lookup, int, ompt_data_t *)
{
    ompt_set_callback_t *set_callback = (ompt_set_callback_t *)lookup("ompt_set_callback");

    set_callback(OMPT_CALLBACK_PARALLEL_BEGIN, ignore_event);
    set_callback(OMPT_CALLBACK_PARALLEL_END, ignore_event);
    set_callback(OMPT_CALLBACK_IMPLICIT_TASK, ignore_event);
    set_callback(OMPT_CALLBACK_SYNC_REGION_WAIT, ignore_event);
    return 1;
}

static void finalize_tool(ompt_data_t *)
{
}

ompt_tool_t *ompt_start_tool(unsigned version, const char *runtime_name);

ompt_tool_t *ompt_start_tool(unsigned, const char *)
{
    static ompt_tool_t tool = {initialize_tool, finalize_tool, {}};

    return &tool;
}
