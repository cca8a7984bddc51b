/* fiber.h: a stack of its own for each GPU thread, so that a thread can stop at a barrier. */
#pragma once
#include <cstddef>
#if !defined(__x86_64__)
#include <ucontext.h>
#endif

namespace emulator {

class Fiber {
  public:
    /* Forgets whatever ran here before: the next resume() enters `entry`, which never returns. */
    void reset(void (*entry)());
    /* Runs the fiber until it calls yield(). */
    void resume();
    static void yield();

#if defined(__x86_64__)
    using Context = void *; /* The stack pointer; the registers lie on that stack. */
#else
    using Context = ucontext_t;
#endif

  private:
    static void start();

    char *stack_ = nullptr;
    void (*entry_)() = nullptr;
    Context context_{};
};

} // namespace emulator
