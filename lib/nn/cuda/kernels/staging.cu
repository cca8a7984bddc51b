/* staging.cu: a batch's inputs go as one parcel, on a stream of their own, to a slot on the device.
 * There they wait until the step before is done with its inputs, and one kernel unpacks them.
 *
 * Long samples, such as lists of legal moves and their targets, are mostly padding, which is left
 * off their ends: -1 for indices, and zeros for the rest. */
#include "nn/cuda/kernels/staging.h"

#include "nn/cuda/kernels/sweep.cuh"

struct InputStaging {
    static constexpr size_t SLOTS = 3, SLOT_BYTES = 4 << 20;
    cudaStream_t stream;
    void *pinned, *device;
    cudaEvent_t arrived[SLOTS], unpacked[SLOTS];
    size_t next;
};

namespace {

constexpr size_t PACK = sizeof(uint4);
/* Less than this is sent sooner than a kernel starts. */
constexpr size_t MIN_PARCEL_BYTES = 4 << 10;
constexpr size_t MIN_TRIMMED_BYTES = 256;
/* Parcels hold a multiple of this many samples, so that each input's next part starts on a pack. */
constexpr size_t SAMPLES_TOGETHER = PACK / sizeof(int16_t);

/* A parcel starts with one for each input. Places count packs from the start of the parcel. */
struct alignas(PACK) Label {
    void *destination;
    size_t bytes;
    unsigned place;        /* Of the elements, or where they are trimmed, of each sample's place. */
    unsigned sample_packs; /* 0: not trimmed. */
    unsigned padding;
};

__global__ void unpack_kernel(const uint4 *parcel) {
    const Label label = reinterpret_cast<const Label *>(parcel)[blockIdx.y];
    const unsigned *places = reinterpret_cast<const unsigned *>(parcel + label.place);
    uint4 *destination = static_cast<uint4 *>(label.destination);
    const uint4 padding = {label.padding, label.padding, label.padding, label.padding};
    const size_t packs = label.bytes / PACK;
    for (size_t i = flat_first(); i < packs; i += flat_step()) {
        if (label.sample_packs == 0) {
            destination[i] = parcel[label.place + i];
            continue;
        }
        const unsigned sample = unsigned(i) / label.sample_packs,
                       place = places[sample] + unsigned(i) % label.sample_packs;
        if (place < places[sample + 1])
            destination[i] = parcel[place];
        else
            destination[i] = padding;
    }
    const size_t last = packs * PACK + flat_first();
    if (last < label.bytes)
        static_cast<char *>(label.destination)[last] = reinterpret_cast<const char *>(places)[last];
}

struct Parcel {
    char *data;
    size_t packs;

    char *take(size_t bytes) {
        char *start = data + packs * PACK;
        packs += divide_up(bytes, PACK);
        return start;
    }
};

size_t without_padding(const char *sample, size_t bytes, uint64_t padding) {
    for (; bytes > 0; bytes -= PACK) {
        uint64_t words[2];
        std::memcpy(words, sample + bytes - PACK, PACK);
        if (words[0] != padding || words[1] != padding) break;
    }
    return bytes;
}

Label add_input(Parcel &parcel, const InputUpload &input, size_t first, size_t samples) {
    const size_t each = input.sample_bytes;
    const char *host = static_cast<const char *>(input.host) + first * each;
    Label label = {static_cast<char *>(input.device) + first * each, samples * each,
                   unsigned(parcel.packs)};
    if (each < MIN_TRIMMED_BYTES || each % PACK != 0) {
        std::memcpy(parcel.take(label.bytes), host, label.bytes);
        return label;
    }
    const uint64_t padding = input.type == TYPE_I16 ? ~uint64_t{0} : 0;
    label.sample_packs = unsigned(each / PACK);
    label.padding = unsigned(padding);
    unsigned *places = reinterpret_cast<unsigned *>(parcel.take((samples + 1) * sizeof(unsigned)));
    for (size_t sample = 0; sample < samples; sample++, host += each) {
        const size_t bytes = without_padding(host, each, padding);
        places[sample] = unsigned(parcel.packs);
        std::memcpy(parcel.take(bytes), host, bytes);
    }
    places[samples] = unsigned(parcel.packs);
    return label;
}

void send(Gpu &gpu, const InputUpload *inputs, size_t count, size_t first, size_t samples) {
    InputStaging &staging = *gpu.staging;
    const size_t slot = staging.next++ % InputStaging::SLOTS,
                 offset = slot * InputStaging::SLOT_BYTES;
    if (!gpu_wait_for(gpu, staging.unpacked[slot])) return;
    Parcel parcel = {static_cast<char *>(staging.pinned) + offset, 0};
    Label *labels = reinterpret_cast<Label *>(parcel.take(count * sizeof(Label)));
    size_t total = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        labels[i] = add_input(parcel, inputs[i], first, samples);
        total += labels[i].bytes;
        largest = std::max(largest, labels[i].bytes);
    }
    uint4 *device = static_cast<uint4 *>(staging.device) + offset / PACK;
    const size_t bytes = parcel.packs * PACK;
    const char *what = "uploading a batch";
    gpu_check(gpu,
              cudaMemcpyAsync(device, parcel.data, bytes, cudaMemcpyHostToDevice, staging.stream),
              what);
    gpu_check(gpu, cudaEventRecord(staging.arrived[slot], staging.stream), what);
    gpu_check(gpu, cudaStreamWaitEvent(gpu.stream, staging.arrived[slot]), what);
    Grid grid = flat_grid(gpu, largest / PACK);
    grid.blocks.y = unsigned(count);
    launch(gpu, {"unpack inputs", double(bytes + total), 0}, unpack_kernel, grid, device);
    gpu_check(gpu, cudaEventRecord(staging.unpacked[slot], gpu.stream), what);
}

bool upload_inputs(Backend *be, const InputUpload *inputs, int input_count, int n) {
    const size_t count = size_t(input_count), samples = size_t(n);
    size_t sample_bytes = 0;
    for (size_t i = 0; i < count; i++) sample_bytes += inputs[i].sample_bytes;
    if (samples * sample_bytes < MIN_PARCEL_BYTES) return false;
    const size_t room = InputStaging::SLOT_BYTES - count * (sizeof(Label) + 2 * PACK),
                 fit = room / (sample_bytes + count * sizeof(unsigned)),
                 at_once = fit / SAMPLES_TOGETHER * SAMPLES_TOGETHER;
    for (size_t first = 0; at_once && first < samples; first += at_once)
        send(gpu_of(be), inputs, count, first, std::min(at_once, samples - first));
    return at_once > 0;
}

} // namespace

void staging_open(Gpu &gpu) {
    InputStaging &staging = *(gpu.staging = new InputStaging{});
    const size_t bytes = InputStaging::SLOTS * InputStaging::SLOT_BYTES;
    gpu.backend.device.upload_inputs = upload_inputs;
    gpu_check(gpu, cudaStreamCreateWithFlags(&staging.stream, cudaStreamNonBlocking),
              "creating a stream");
    gpu_check(gpu, cudaMallocHost(&staging.pinned, bytes), "pinning host memory");
    gpu_check(gpu, cudaMalloc(&staging.device, bytes), "allocating memory for batches");
    for (size_t slot = 0; slot < InputStaging::SLOTS; slot++)
        for (cudaEvent_t *event : {&staging.arrived[slot], &staging.unpacked[slot]})
            gpu_check(gpu, cudaEventCreateWithFlags(event, cudaEventDisableTiming),
                      "creating an event");
}

void staging_close(Gpu &gpu) {
    if (!gpu.staging) return;
    InputStaging &staging = *gpu.staging;
    if (staging.stream) cudaStreamDestroy(staging.stream);
    cudaFree(staging.device);
    cudaFreeHost(staging.pinned);
    for (size_t slot = 0; slot < InputStaging::SLOTS; slot++)
        for (cudaEvent_t event : {staging.arrived[slot], staging.unpacked[slot]})
            if (event) cudaEventDestroy(event);
    delete gpu.staging;
}
