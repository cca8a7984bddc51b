/* stream.cpp: streams, events and graphs. Work runs as late as the rules allow, and of two streams
 * the one that is waited for runs first, so a missing synchronisation or event gives a wrong result
 * every time. */
#include <chrono>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "emulator.h"

namespace {

using Work = std::function<void()>;
using Clock = std::chrono::steady_clock;

struct Node;
using NodePointer = std::shared_ptr<Node>;

struct Node {
    Work work;
    NodePointer previous, awaited;
    bool done = false;
    Clock::time_point finished_at;
};

struct Capture {
    cudaStream_t origin;
    std::thread::id thread;
    bool spoiled, ended;
    bool mixes_priorities = false;
};

} // namespace

struct CUstream_st {
    NodePointer last, last_captured;
    std::shared_ptr<Capture> capture;
    int priority = 0;
};

struct CUevent_st {
    bool timed;
    NodePointer node;
    std::shared_ptr<Capture> capture; /* In which it was last recorded. */
};

struct CUgraph_st {
    std::vector<Work> steps;
    bool mixes_priorities;
};

struct CUgraphExec_st {
    std::shared_ptr<const std::vector<Work>> steps;
};

namespace emulator {
namespace {

/* A real queue is finite too: the host blocks when it is full. */
constexpr size_t MAX_PENDING = 4096;

std::set<cudaStream_t> streams;
size_t pending;
bool joins_run_at_once;

/* Visits `goal` and all that it depends on, once each. Not recursive, as chains are thousands long.
 */
void visit_in_order(const NodePointer &goal, const std::function<void(Node &)> &visit) {
    std::vector<NodePointer> path = {goal};
    while (!path.empty()) {
        const NodePointer node = path.back();
        if (!node || node->done) {
            path.pop_back();
        } else if (node->awaited) {
            path.push_back(std::move(node->awaited));
        } else if (node->previous && !node->previous->done) {
            path.push_back(node->previous);
        } else {
            visit(*node);
            *node = {nullptr, nullptr, nullptr, true, Clock::now()};
        }
    }
}

cudaError_t run_until(const NodePointer &goal) {
    if (!goal || goal->done) return device_fault;
    visit_in_order(goal, [](Node &node) {
        pending--;
        if (!node.work || device_fault) return;
        set_device_memory_accessible(true);
        node.work();
    });
    set_device_memory_accessible(false);
    return device_fault;
}

NodePointer append(cudaStream_t stream, Work work, NodePointer awaited) {
    NodePointer &last = stream->capture ? stream->last_captured : stream->last;
    if (!stream->capture) pending++;
    return last =
               std::make_shared<Node>(Node{std::move(work), last, std::move(awaited), false, {}});
}

cudaError_t check_stream(cudaStream_t stream) {
    if (!streams.count(stream))
        return refuse(cudaErrorInvalidResourceHandle, "not a stream that was created");
    if (stream->capture && stream->capture->spoiled) return cudaErrorStreamCaptureInvalidated;
    return device_fault;
}

cudaError_t spoil(Capture &capture, cudaError_t error, const char *call) {
    capture.spoiled = true;
    return refuse(error, "%s is not allowed while a stream is captured", call);
}

/* Takes every stream out of the capture; false if one did work that the origin never waited for. */
bool leave_capture(const std::shared_ptr<Capture> &capture) {
    bool joined = true;
    for (cudaStream_t stream : streams) {
        if (stream->capture != capture) continue;
        visit_in_order(stream->last_captured, [&](Node &node) { joined = joined && !node.work; });
        stream->capture = nullptr;
        stream->last_captured = nullptr;
    }
    capture->ended = true;
    return joined;
}

} // namespace

cudaError_t enqueue(cudaStream_t stream, Work work) {
    if (const cudaError_t error = check_stream(stream)) return error;
    if (stream->capture && stream->priority != stream->capture->origin->priority)
        stream->capture->mixes_priorities = true;
    const cudaError_t error = pending >= MAX_PENDING ? run_until(stream->last) : cudaSuccess;
    append(stream, std::move(work), nullptr);
    return error;
}

bool is_capturing(cudaStream_t stream) { return streams.count(stream) && stream->capture; }

cudaError_t refuse_during_capture(const char *call) {
    for (cudaStream_t stream : streams)
        if (stream->capture && stream->capture->thread == std::this_thread::get_id())
            return spoil(*stream->capture, cudaErrorStreamCaptureUnsupported, call);
    return cudaSuccess;
}

void finish_all_streams() {
    for (cudaStream_t stream : streams) run_until(stream->last);
}

void synchronize_device(const char *call) {
    for (cudaStream_t stream : streams)
        if (stream->capture) spoil(*stream->capture, cudaErrorStreamCaptureUnsupported, call);
    finish_all_streams();
}

void run_joins_at_once() { joins_run_at_once = true; }

} // namespace emulator

using namespace emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    const Lock lock;
    if (flags != cudaStreamNonBlocking)
        return refuse(cudaErrorInvalidValue, "only non-blocking streams are modelled");
    streams.insert(*stream = new CUstream_st);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest) {
    *lowest = 0;
    *highest = -5;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    const Lock lock;
    if (const cudaError_t error = cudaStreamCreateWithFlags(stream, flags)) return error;
    (*stream)->priority = priority;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    const Lock lock;
    if (!streams.erase(stream))
        return refuse(cudaErrorInvalidResourceHandle, "not a stream that was created");
    run_until(stream->last);
    delete stream;
    return device_fault;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    const Lock lock;
    if (const cudaError_t error = check_stream(stream)) return error;
    if (stream->capture)
        return spoil(*stream->capture, cudaErrorStreamCaptureUnsupported, "synchronising");
    if (const cudaError_t error = refuse_during_capture("synchronising")) return error;
    return run_until(stream->last);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    const Lock lock;
    if (const cudaError_t error = check_stream(stream)) return error;
    if (!event->node) return cudaSuccess;
    if (event->capture && event->capture->ended)
        return refuse(cudaErrorInvalidValue, "waiting for an event of a capture that has ended");
    if (stream->capture && stream->capture != event->capture)
        return spoil(*stream->capture, cudaErrorStreamCaptureIsolation,
                     "waiting for an event from outside");
    stream->capture = event->capture;
    append(stream, nullptr, event->node);
    return joins_run_at_once && !stream->capture ? run_until(stream->last) : cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = new CUevent_st{!(flags & cudaEventDisableTiming), nullptr, nullptr};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    const Lock lock;
    if (!event) return refuse(cudaErrorInvalidResourceHandle, "not an event that was created");
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    const Lock lock;
    if (const cudaError_t error = check_stream(stream)) return error;
    event->node = append(stream, nullptr, nullptr);
    event->capture = stream->capture;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    const Lock lock;
    if (event->capture)
        return spoil(*event->capture, cudaErrorCapturedEvent, "waiting on the host for an event");
    if (const cudaError_t error = refuse_during_capture("waiting on the host for an event"))
        return error;
    return run_until(event->node);
}

/* A first look at unfinished work finds it unfinished, which exercises the caller's polling. */
cudaError_t cudaEventQuery(cudaEvent_t event) {
    const Lock lock;
    const bool was_pending = event->node && !event->node->done;
    const cudaError_t error = cudaEventSynchronize(event);
    return !error && was_pending ? cudaErrorNotReady : error;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    const Lock lock;
    for (cudaEvent_t event : {start, end}) {
        if (!event->timed || !event->node || event->capture)
            return refuse(cudaErrorInvalidResourceHandle, "an event holds no time");
        if (!event->node->done) return cudaErrorNotReady;
    }
    *ms =
        std::chrono::duration<float, std::milli>(end->node->finished_at - start->node->finished_at)
            .count();
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    const Lock lock;
    if (const cudaError_t error = check_stream(stream)) return error;
    if (stream->capture) return refuse(cudaErrorIllegalState, "the stream is captured already");
    stream->capture =
        std::make_shared<Capture>(Capture{stream, std::this_thread::get_id(), false, false});
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    const Lock lock;
    *graph = nullptr;
    if (!is_capturing(stream) || stream->capture->origin != stream ||
        stream->capture->thread != std::this_thread::get_id())
        return refuse(cudaErrorIllegalState, "this thread began no capture on this stream");
    const std::shared_ptr<Capture> capture = stream->capture;
    std::vector<Work> steps;
    visit_in_order(stream->last_captured, [&](Node &node) {
        if (node.work) steps.push_back(std::move(node.work));
    });
    const bool joined = leave_capture(capture);
    if (capture->spoiled)
        return refuse(cudaErrorStreamCaptureInvalidated, "the capture was spoiled");
    if (!joined)
        return refuse(cudaErrorStreamCaptureUnjoined,
                      "a stream was not joined before the capture ended");
    *graph = new CUgraph_st{std::move(steps), capture->mixes_priorities};
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags) {
    if (!graph) return refuse(cudaErrorInvalidValue, "no graph to instantiate");
    if (graph->mixes_priorities && !(flags & cudaGraphInstantiateFlagUseNodePriority))
        return refuse(cudaErrorInvalidValue, "a GPU would ignore the priorities in this graph");
    *executable = new CUgraphExec_st{std::make_shared<const std::vector<Work>>(graph->steps)};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    const Lock lock;
    if (is_capturing(stream))
        return spoil(*stream->capture, cudaErrorStreamCaptureUnsupported, "launching a graph");
    const cudaError_t error = enqueue(stream, [steps = executable->steps] {
        for (const Work &step : *steps)
            if (!device_fault) step();
    });
    return !error && joins_run_at_once ? run_until(stream->last) : error;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    return cudaSuccess;
}
