/* nccl.cpp: the ranks form a star of local sockets about rank 0, which adds in the order of rank. A
 * rank that dies, or whose sums differ in length from the others', is an asynchronous error, where
 * the real library may hang. */
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <vector>

#include "emulator.h"
#include "nccl.h"

struct ncclComm {
    int rank, device;
    std::vector<int> sockets; /* By rank; -1 where there is no connection. */
    ncclResult_t error;
    std::shared_ptr<int> users =
        std::make_shared<int>(); /* Shared with each sum that may yet run. */
};

using namespace emulator;

namespace {

constexpr int JOIN_TIMEOUT_S = 120;

struct Greeting {
    int rank, device;
};

bool send_all(int socket, const void *data, size_t bytes) {
    for (size_t sent = 0; sent < bytes;) {
        const ssize_t part =
            send(socket, static_cast<const char *>(data) + sent, bytes - sent, MSG_NOSIGNAL);
        if (part < 0 && errno != EINTR) return false;
        if (part > 0) sent += static_cast<size_t>(part);
    }
    return true;
}

bool receive_all(int socket, void *data, size_t bytes) {
    for (size_t received = 0; received < bytes;) {
        const ssize_t part =
            recv(socket, static_cast<char *>(data) + received, bytes - received, 0);
        if (part == 0 || (part < 0 && errno != EINTR)) return false;
        if (part > 0) received += static_cast<size_t>(part);
    }
    return true;
}

/* In the abstract namespace, so that nothing is left on disk. */
sockaddr_un address_of(const ncclUniqueId &id) {
    sockaddr_un address = {AF_UNIX, {}};
    std::memcpy(address.sun_path + 1, id.internal, sizeof address.sun_path - 1);
    return address;
}

ncclResult_t admit_ranks(ncclComm &comm, int listener) {
    std::vector<int> devices = {comm.device};
    for (size_t joined = 1; joined < comm.sockets.size(); joined++) {
        const int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
        Greeting greeting;
        if (socket < 0 || !receive_all(socket, &greeting, sizeof greeting)) return ncclSystemError;
        comm.sockets.at(static_cast<size_t>(greeting.rank)) = socket;
        if (std::count(devices.begin(), devices.end(), greeting.device)) return ncclInvalidUsage;
        devices.push_back(greeting.device);
    }
    for (size_t rank = 1; rank < comm.sockets.size(); rank++)
        if (!send_all(comm.sockets[rank], "", 1)) return ncclRemoteError;
    return ncclSuccess;
}

ncclResult_t lead(ncclComm &comm, const sockaddr_un &address) {
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const timeval timeout = {JOIN_TIMEOUT_S, 0};
    const bool listening =
        setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
        bind(listener, reinterpret_cast<const sockaddr *>(&address), sizeof address) == 0 &&
        listen(listener, static_cast<int>(comm.sockets.size())) == 0;
    const ncclResult_t result = listening ? admit_ranks(comm, listener) : ncclSystemError;
    close(listener);
    return result;
}

ncclResult_t follow(ncclComm &comm, const sockaddr_un &address) {
    const int leader = comm.sockets[0] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int tries = 0;
         connect(leader, reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0;
         tries++) {
        if (tries == 100 * JOIN_TIMEOUT_S) return ncclSystemError;
        usleep(10000);
    }
    const Greeting greeting = {comm.rank, comm.device};
    char welcome;
    return send_all(leader, &greeting, sizeof greeting) && receive_all(leader, &welcome, 1)
               ? ncclSuccess
               : ncclRemoteError;
}

ncclResult_t sum(const ncclComm &comm, float *values, size_t count) {
    const size_t bytes = count * sizeof(float);
    if (comm.rank != 0) {
        const int leader = comm.sockets[0];
        return send_all(leader, &count, sizeof count) && send_all(leader, values, bytes) &&
                       receive_all(leader, values, bytes)
                   ? ncclSuccess
                   : ncclRemoteError;
    }
    std::vector<float> theirs(count);
    for (size_t rank = 1; rank < comm.sockets.size(); rank++) {
        size_t their_count;
        if (!receive_all(comm.sockets[rank], &their_count, sizeof their_count))
            return ncclRemoteError;
        if (their_count != count) return ncclInvalidUsage;
        if (!receive_all(comm.sockets[rank], theirs.data(), bytes)) return ncclRemoteError;
        for (size_t i = 0; i < count; i++) values[i] += theirs[i];
    }
    for (size_t rank = 1; rank < comm.sockets.size(); rank++)
        if (!send_all(comm.sockets[rank], values, bytes)) return ncclRemoteError;
    return ncclSuccess;
}

} // namespace

const char *ncclGetErrorString(ncclResult_t result) {
    if (result == ncclSuccess) return "no error";
    return result == ncclRemoteError ? "remote process exited or there was a network error"
                                     : "refused by the emulator";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    *id = {};
    std::snprintf(id->internal, sizeof id->internal, "plykiln-nccl-%d-%u", getpid(),
                  std::random_device()());
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank) {
    const Lock lock;
    if (rank < 0 || rank >= ranks) return ncclInvalidArgument;
    run_joins_at_once();
    *comm = new ncclComm{rank, current_device, std::vector<int>(static_cast<size_t>(ranks), -1),
                         ncclSuccess};
    const ncclResult_t result =
        rank == 0 ? lead(**comm, address_of(id)) : follow(**comm, address_of(id));
    if (result != ncclSuccess) ncclCommAbort(*comm);
    return result;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error) {
    const Lock lock;
    *error = comm->error;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    const Lock lock;
    for (const int socket : comm->sockets)
        if (socket >= 0) close(socket);
    comm->error = ncclInvalidUsage;
    finish_all_streams();
    if (comm->users.use_count() > 1) {
        refuse(cudaErrorIllegalState,
               "NCCL would wait for ever for a graph that holds one of its sums");
        std::abort();
    }
    delete comm;
    return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t,
                           ncclRedOp_t, ncclComm_t comm, cudaStream_t stream) {
    const Lock lock;
    const size_t bytes = count * sizeof(float);
    if (!comm || !is_device_range(send, bytes) || !is_device_range(receive, bytes))
        return ncclInvalidArgument;
    const cudaError_t error = enqueue(stream, [=, user = comm->users] {
        std::memmove(receive, send, bytes);
        if (comm->error == ncclSuccess)
            comm->error = sum(*comm, static_cast<float *>(receive), count);
    });
    return error ? ncclUnhandledCudaError : ncclSuccess;
}
