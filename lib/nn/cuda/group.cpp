#include "nn/cuda/group.h"

#if __has_include(<nccl.h>)
#include <cstring>
#include <nccl.h>

#include "nn/cuda/library.h"

struct Group {
    decltype(&ncclGetUniqueId) make_id;
    decltype(&ncclCommInitRank) join;
    decltype(&ncclAllReduce) all_reduce;
    decltype(&ncclCommGetAsyncError) background_error;
    decltype(&ncclCommAbort) abort;
    decltype(&ncclGetErrorString) error_text;
    ncclComm_t communicator;
    cudaStream_t stream;
    cudaEvent_t ready, summed;
    bool summing; /* The main stream has not yet waited for the last sum. */
};

namespace {

static_assert(sizeof(ncclUniqueId) == GROUP_ID_BYTES);

bool check(Gpu &gpu, ncclResult_t result, const char *what) {
    if (result != ncclSuccess)
        gpu_fail(gpu, ERR_DEVICE, "GPU %d: NCCL: %s: %s", gpu.device, what,
                 gpu.group->error_text(result));
    return gpu.status == OK;
}

bool load(Gpu &gpu) {
    if (gpu.group) return gpu.status == OK;
    Group &group = *(gpu.group = new Group{});
    void *library = library_open(gpu, "libnccl.so." SYMBOL_NAME(NCCL_MAJOR));
    if (!library) return false;
    library_find(gpu, library, SYMBOL_NAME(ncclGetUniqueId), group.make_id);
    library_find(gpu, library, SYMBOL_NAME(ncclCommInitRank), group.join);
    library_find(gpu, library, SYMBOL_NAME(ncclAllReduce), group.all_reduce);
    library_find(gpu, library, SYMBOL_NAME(ncclCommGetAsyncError), group.background_error);
    library_find(gpu, library, SYMBOL_NAME(ncclCommAbort), group.abort);
    library_find(gpu, library, SYMBOL_NAME(ncclGetErrorString), group.error_text);
    return gpu.status == OK;
}

Status make_id(Backend *be, uint8_t id[GROUP_ID_BYTES], Error *err) {
    Gpu &gpu = gpu_of(be);
    ncclUniqueId unique;
    if (load(gpu) && check(gpu, gpu.group->make_id(&unique), "making an id"))
        std::memcpy(id, &unique, sizeof unique);
    return gpu_report(gpu, err);
}

Status join(Backend *be, const uint8_t id[GROUP_ID_BYTES], int rank, int ranks, Error *err) {
    Gpu &gpu = gpu_of(be);
    if (!load(gpu)) return gpu_report(gpu, err);
    Group &group = *gpu.group;
    /* The highest priority, or the sums would queue behind the kernels that they should run beside.
     */
    int lowest = 0, highest = 0;
    gpu_check(gpu, cudaDeviceGetStreamPriorityRange(&lowest, &highest), "creating a stream");
    gpu_check(gpu, cudaStreamCreateWithPriority(&group.stream, cudaStreamNonBlocking, highest),
              "creating a stream");
    gpu_check(gpu, cudaEventCreateWithFlags(&group.ready, cudaEventDisableTiming),
              "creating an event");
    gpu_check(gpu, cudaEventCreateWithFlags(&group.summed, cudaEventDisableTiming),
              "creating an event");
    ncclUniqueId unique;
    std::memcpy(&unique, id, sizeof unique);
    ncclComm_t communicator = nullptr;
    if (gpu.status == OK &&
        check(gpu, group.join(&communicator, ranks, unique, rank), "joining (one GPU a rank)"))
        group.communicator = communicator;
    return gpu_report(gpu, err);
}

void follow(Gpu &gpu, cudaStream_t follower, cudaStream_t leader, cudaEvent_t event) {
    gpu_check(gpu, cudaEventRecord(event, leader), "ordering streams");
    gpu_check(gpu, cudaStreamWaitEvent(follower, event, 0), "ordering streams");
}

void sum_start(Backend *be, float *device, size_t count) {
    Gpu &gpu = gpu_of(be);
    if (gpu.status != OK) return;
    Group &group = *gpu.group;
    follow(gpu, group.stream, gpu.stream, group.ready);
    check(gpu,
          group.all_reduce(device, device, count, ncclFloat32, ncclSum, group.communicator,
                           group.stream),
          "summing gradients");
    group.summing = true;
}

void sum_finish(Backend *be) {
    Gpu &gpu = gpu_of(be);
    /* A capture may not wait for a stream that it has not drawn in. */
    if (!gpu.group || !gpu.group->summing) return;
    follow(gpu, gpu.stream, gpu.group->stream, gpu.group->summed);
    gpu.group->summing = false;
}

} // namespace

const Collectives *group_collectives() {
    static const Collectives collectives = {make_id, join, sum_start, sum_finish};
    return &collectives;
}

bool group_is_healthy(Gpu &gpu) {
    Group &group = *gpu.group;
    if (!group.communicator) return gpu.status == OK;
    ncclResult_t background = ncclSuccess;
    return check(gpu, group.background_error(group.communicator, &background),
                 "asking for errors") &&
           check(gpu, background, "another rank or the network has failed");
}

void group_close(Gpu &gpu) {
    if (!gpu.group) return;
    Group &group = *gpu.group;
    /* Aborting, unlike destroying, does not wait for the other ranks. It does wait for every graph
     * that holds a sum to be freed, which is why a failure does not abort at once. */
    if (group.communicator) group.abort(group.communicator);
    if (group.stream) cudaStreamDestroy(group.stream);
    if (group.ready) cudaEventDestroy(group.ready);
    if (group.summed) cudaEventDestroy(group.summed);
    delete gpu.group;
    gpu.group = nullptr;
}

#else

const Collectives *group_collectives() { return nullptr; }
bool group_is_healthy(Gpu &) { return true; }
void group_close(Gpu &) {}

#endif
