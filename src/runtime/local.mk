# libucsprof, from the lowest layer to the highest.

include src/runtime/base/local.mk
include src/runtime/state/local.mk
include src/runtime/storage/local.mk
include src/runtime/site/local.mk
include src/runtime/history/local.mk
include src/runtime/buffers/local.mk
include src/runtime/stack/local.mk
include src/runtime/thread/local.mk
include src/runtime/stalls/local.mk
include src/runtime/record/local.mk
include src/runtime/output/local.mk
include src/runtime/lifecycle/local.mk
