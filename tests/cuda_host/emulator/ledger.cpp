#include "ledger.h"

#include <cstdio>
#include <cstdlib>
#include <memory>

namespace emulator {
namespace {

thread_local std::shared_ptr<Operation> undeclared;

FILE *open_ledger() {
    const char *path = std::getenv("PLYKILN_STANDIN_LEDGER");
    if (!path || !*path) return nullptr;
    FILE *file = std::fopen(path, "a");
    if (file) return file;
    std::perror(path);
    std::exit(EXIT_FAILURE);
}

FILE *ledger() {
    static FILE *const file = open_ledger();
    return file;
}

void list(const Operation &o) {
    std::fprintf(ledger(),
                 "{\"kind\": \"%s\", \"name\": \"%s\", \"symbol\": \"%s\", \"fp32\": %s, "
                 "\"bytes\": %.0f, \"seen_bytes\": %.0f, \"flops\": %.0f}\n",
                 o.kind, o.name.c_str(), o.symbol.c_str(), o.fp32 ? "true" : "false", o.bytes,
                 o.seen_bytes, o.flops);
    std::fflush(ledger());
}

} // namespace

bool is_dry_run() {
    static const bool dry = setting("PLYKILN_STANDIN_DRY", 0);
    return dry;
}

bool is_keeping_ledger() { return ledger(); }

cudaError_t enqueue_operation(cudaStream_t stream, Operation operation,
                              std::function<void(Operation &)> work) {
    undeclared = std::make_shared<Operation>(std::move(operation));
    return enqueue(stream, [entry = undeclared, work = std::move(work)] {
        if (!is_dry_run()) work(*entry);
        if (ledger()) list(*entry);
    });
}

void declare_cost(const char *name, double bytes, double flops) {
    const Lock lock;
    if (!undeclared) return;
    undeclared->name = name;
    undeclared->bytes = bytes;
    undeclared->flops = flops;
    undeclared = nullptr;
}

} // namespace emulator
