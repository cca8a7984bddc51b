/* grid.cpp: runs a launch a block at a time. Each warp runs as far as it can before the next one
 * starts, and so does each lane, which is the schedule that a missing barrier is least likely to
 * survive. */
#include <cstdlib>
#include <string>
#include <vector>

#include "fiber.h"
#include "order.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

/* What `extern __shared__ unsigned char dynamic_shared[]` names. */
constexpr size_t SHARED_GUARD_BYTES = 1024;
alignas(128) unsigned char dynamic_shared[emulator::MAX_SHARED_BYTES + SHARED_GUARD_BYTES];

namespace emulator {
namespace {

enum class State { AT_BARRIER, AT_WARP_OPERATION, FINISHED };

struct Thread {
    Fiber fiber;
    bool has_fiber;
    uint3 index;
    State state;
    Site site;
    WarpOperation operation;
    void *lane_data;
};

Thread threads[1024];
Thread *current;
const std::function<void()> *body;
size_t shared_bytes;
std::string dropped_barrier;

void thread_main() {
    for (;;) {
        (*body)();
        current->state = State::FINISHED;
        Fiber::yield();
    }
}

void stop(State state, Site site) {
    current->state = state;
    current->site = site;
    Fiber::yield();
}

bool is_dropped(Site site) {
    if (dropped_barrier.empty()) return false;
    return dropped_barrier == "all" ||
           dropped_barrier == std::string(site.file) + ":" + std::to_string(site.line);
}

bool stopped_together(const Thread &a, const Thread &b) {
    if (a.state != b.state) return false;
    if (a.state == State::FINISHED) return true;
    return a.site.line == b.site.line &&
           (a.site.file == b.site.file || std::strcmp(a.site.file, b.site.file) == 0);
}

std::string describe(const Thread &thread) {
    const std::string name = "thread " + std::to_string(&thread - threads);
    if (thread.state == State::FINISHED) return name + " has returned";
    return name + " waits at " + thread.site.file + ":" + std::to_string(thread.site.line);
}

bool check_together(const Thread &a, const Thread &b) {
    if (stopped_together(a, b)) return true;
    const bool in_warp = a.state == State::AT_WARP_OPERATION || b.state == State::AT_WARP_OPERATION;
    device_fault =
        refuse(cudaErrorLaunchFailure, "divergent %s: %s, but %s",
               in_warp ? "warp operation" : "barrier", describe(a).c_str(), describe(b).c_str());
    return false;
}

/* Runs a warp to its next block barrier or to its end. */
void run_warp(Thread *lanes, unsigned lane_count, const unsigned *lane_turns) {
    for (;;) {
        for (int turn = 0; turn < WARP_LANES && !device_fault; turn++) {
            if (lane_turns[turn] >= lane_count) continue;
            current = &lanes[lane_turns[turn]];
            threadIdx = current->index;
            current->fiber.resume();
        }
        for (unsigned i = 1; i < lane_count && !device_fault; i++)
            check_together(lanes[0], lanes[i]);
        if (device_fault || lanes[0].state != State::AT_WARP_OPERATION) return;
        if (lane_count < WARP_LANES) {
            device_fault =
                refuse(cudaErrorLaunchFailure, "%s in a partial warp", describe(lanes[0]).c_str());
            return;
        }
        void *data[WARP_LANES];
        for (int i = 0; i < WARP_LANES; i++) data[i] = lanes[i].lane_data;
        if (lanes[0].operation) lanes[0].operation(data);
    }
}

void run_block(unsigned thread_count, Order &order) {
    const unsigned warps = (thread_count + WARP_LANES - 1) / WARP_LANES;
    unsigned warp_turns[WARP_LANES], lane_turns[WARP_LANES];
    do {
        order.arrange(warp_turns, warps);
        order.arrange(lane_turns, WARP_LANES);
        for (unsigned turn = 0; turn < warps && !device_fault; turn++) {
            const unsigned first = warp_turns[turn] * WARP_LANES;
            run_warp(threads + first, std::min<unsigned>(WARP_LANES, thread_count - first),
                     lane_turns);
        }
        for (size_t warp = 1; warp < warps && !device_fault; warp++)
            check_together(threads[0], threads[warp * WARP_LANES]);
    } while (!device_fault && threads[0].state != State::FINISHED);
}

/* Shared memory starts as NaN. Past its end lie guard bytes, which ASan watches where it is there.
 */
void run_block_with_shared_memory(unsigned thread_count, Order &order) {
    unsigned char *guard = dynamic_shared + shared_bytes;
    std::memset(dynamic_shared, NAN_BYTE, shared_bytes + SHARED_GUARD_BYTES);
    ASAN_POISON_MEMORY_REGION(guard, SHARED_GUARD_BYTES);
    run_block(thread_count, order);
    ASAN_UNPOISON_MEMORY_REGION(guard, SHARED_GUARD_BYTES);
    if (guard[0] != NAN_BYTE || std::memcmp(guard, guard + 1, SHARED_GUARD_BYTES - 1) != 0)
        device_fault = refuse(cudaErrorIllegalAddress, "a write beyond %zu bytes of shared memory",
                              shared_bytes);
}

struct Shuffle {
    uint32_t sent, received;
    int source_lane;
};

void exchange(void *const lanes[WARP_LANES]) {
    for (int i = 0; i < WARP_LANES; i++) {
        Shuffle *own = static_cast<Shuffle *>(lanes[i]);
        own->received =
            static_cast<const Shuffle *>(lanes[own->source_lane & (WARP_LANES - 1)])->sent;
    }
}

} // namespace

void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread_body) {
    const char *dropped = std::getenv("PLYKILN_STANDIN_DROP_BARRIER");
    dropped_barrier = dropped ? dropped : "";
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    shared_bytes = config.dynamicSmemBytes;
    body = &thread_body;

    const unsigned thread_count = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned i = 0; i < thread_count; i++) {
        if (!threads[i].has_fiber) threads[i].fiber.reset(thread_main);
        threads[i].has_fiber = true;
        threads[i].index = coordinates(i, blockDim);
    }

    Order order;
    std::vector<unsigned> block_turns(size_t{gridDim.x} * gridDim.y * gridDim.z);
    order.arrange(block_turns.data(), block_turns.size());
    for (size_t turn = 0; turn < block_turns.size() && !device_fault; turn++) {
        blockIdx = coordinates(block_turns[turn], gridDim);
        run_block_with_shared_memory(thread_count, order);
    }
}

bool is_shared_range(const void *memory, size_t bytes) {
    return memory >= dynamic_shared &&
           static_cast<const unsigned char *>(memory) + bytes <= dynamic_shared + shared_bytes;
}

int lane() { return static_cast<int>((current - threads) % WARP_LANES); }

void block_barrier(Site site) {
    if (!is_dropped(site)) stop(State::AT_BARRIER, site);
}

void warp_barrier(Site site) {
    if (!is_dropped(site)) warp_collective(site, ~0u, nullptr, nullptr);
}

void warp_collective(Site site, unsigned mask, WarpOperation operation, void *lane_data) {
    if (mask != ~0u)
        device_fault = refuse(cudaErrorLaunchFailure, "%s:%d: only whole warps are modelled",
                              site.file, site.line);
    current->operation = operation;
    current->lane_data = lane_data;
    stop(State::AT_WARP_OPERATION, site);
}

uint32_t shuffle(Site site, unsigned mask, uint32_t value, int source_lane) {
    Shuffle own = {value, 0, source_lane};
    warp_collective(site, mask, exchange, &own);
    return own.received;
}

} // namespace emulator
