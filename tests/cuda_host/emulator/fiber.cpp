/* fiber.cpp: switches stacks in a few instructions (ucontext makes a system call each time),
 * telling ASan. */
#include "fiber.h"

#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

#include "emulator.h"

#if defined(__x86_64__)
extern "C" void emulator_switch_stack(void **save, void *const *load);
asm(R"(
    .pushsection .text
    .type emulator_switch_stack, @function
emulator_switch_stack:
    pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
    movq %rsp, (%rdi)
    movq (%rsi), %rsp
    popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
    popq %rax
    jmp *%rax
    .size emulator_switch_stack, . - emulator_switch_stack
    .popsection
)");
#else
#define emulator_switch_stack swapcontext
#endif

namespace emulator {
namespace {

constexpr size_t STACK_BYTES = 128 << 10;

Fiber *running;
Fiber::Context scheduler;
const void *scheduler_stack;
size_t scheduler_stack_bytes;

#ifdef EMULATOR_ASAN
constexpr auto begin_switch = __sanitizer_start_switch_fiber;
constexpr auto end_switch = __sanitizer_finish_switch_fiber;
#else
void begin_switch(void **, const void *, size_t) {}
void end_switch(void *, const void **, size_t *) {}
#endif

char *map_stack() {
    const size_t guard_bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    void *mapping = mmap(nullptr, guard_bytes + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, guard_bytes, PROT_NONE) != 0) {
        std::perror("CUDA emulator: no memory for a thread's stack");
        std::abort();
    }
    return static_cast<char *>(mapping) + guard_bytes;
}

} // namespace

void Fiber::start() {
    end_switch(nullptr, &scheduler_stack, &scheduler_stack_bytes);
    running->entry_();
}

void Fiber::reset(void (*entry)()) {
    if (!stack_) stack_ = map_stack();
    ASAN_UNPOISON_MEMORY_REGION(stack_, STACK_BYTES);
    entry_ = entry;
#if defined(__x86_64__)
    /* Staggered, so that the tops of the stacks do not all fall in one cache set. */
    static size_t resets;
    void **top = reinterpret_cast<void **>(stack_ + STACK_BYTES - resets++ % 61 * 64);
    constexpr int SAVED_REGISTERS = 6;
    top[-1] =
        nullptr; /* In place of a return address, which also aligns the stack as a call would. */
    top[-2] = reinterpret_cast<void *>(start);
    context_ = top - 2 - SAVED_REGISTERS;
#else
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack_;
    context_.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context_, start, 0);
#endif
}

void Fiber::resume() {
    void *fake_stack = nullptr;
    running = this;
    begin_switch(&fake_stack, stack_, STACK_BYTES);
    emulator_switch_stack(&scheduler, &context_);
    end_switch(fake_stack, nullptr, nullptr);
}

void Fiber::yield() {
    void *fake_stack = nullptr;
    begin_switch(&fake_stack, scheduler_stack, scheduler_stack_bytes);
    emulator_switch_stack(&running->context_, &scheduler);
    end_switch(fake_stack, &scheduler_stack, &scheduler_stack_bytes);
}

} // namespace emulator
