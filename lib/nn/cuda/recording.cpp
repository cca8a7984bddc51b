#include "nn/cuda/recording.h"

#include "nn/cuda/profile.h"

struct Recording {
    cudaGraphExec_t graph; /* NULL until the second run. */
};

namespace {

std::shared_mutex captures;

void capture(Gpu &gpu, Recording &recording, void (*body)(void *), void *context) {
    const std::shared_lock<std::shared_mutex> capturing(captures);
    /* Thread-local, so that other threads with back ends of their own may go on allocating. */
    if (!gpu_check(gpu, cudaStreamBeginCapture(gpu.stream, cudaStreamCaptureModeThreadLocal),
                   "capturing"))
        return;
    body(context);
    cudaGraph_t graph = nullptr;
    /* Without the flag, the sums between GPUs would lose the priority of their stream. */
    if (gpu_check(gpu, cudaStreamEndCapture(gpu.stream, &graph), "capturing"))
        gpu_check(gpu,
                  cudaGraphInstantiateWithFlags(&recording.graph, graph,
                                                cudaGraphInstantiateFlagUseNodePriority),
                  "building a graph");
    if (graph) cudaGraphDestroy(graph);
}

} // namespace

/* The first run is direct: cuBLAS and NCCL set themselves up on first use, in ways that cannot be
 * captured, and work that runs only once should not pay for a graph. */
void recording_run(Backend *be, Recording **recording, void (*body)(void *), void *context) {
    Gpu &gpu = gpu_of(be);
    if (gpu.status != OK) return;
    const bool first = !*recording;
    if (first) *recording = new Recording{};
    if (first) return body(context);
    if (gpu.profile) return profile_run(gpu, body, context);
    if (!(*recording)->graph) capture(gpu, **recording, body, context);
    if (gpu.status == OK)
        gpu_check(gpu, cudaGraphLaunch((*recording)->graph, gpu.stream), "replaying a graph");
}

void recording_forget(Backend *be, Recording *recording) {
    if (!recording) return;
    Gpu &gpu = gpu_of(be);
    if (recording->graph) gpu_check(gpu, cudaGraphExecDestroy(recording->graph), "freeing a graph");
    delete recording;
}

std::unique_lock<std::shared_mutex> recording_exclude_captures() {
    return std::unique_lock<std::shared_mutex>(captures);
}
