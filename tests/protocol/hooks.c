/* What code compiled with -fsanitize=thread calls, and the C library functions that the linker diverts. */
#include "protocol/machine.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

void __tsan_init(void)
{
}

void __tsan_func_entry(void *caller __attribute__((unused)))
{
}

void __tsan_func_exit(void)
{
}

#define ACCESS(name, bytes, write)                                                                                     \
    void __tsan_##name##bytes(void *address)                                                                           \
    {                                                                                                                  \
        machine_access(address, bytes, write);                                                                         \
    }
#define ACCESSES(bytes)                                                                                                \
    ACCESS(read, bytes, false)                                                                                         \
    ACCESS(write, bytes, true) ACCESS(unaligned_read, bytes, false) ACCESS(unaligned_write, bytes, true)

void __tsan_read_range(void *start, size_t bytes)
{
    machine_access(start, bytes, false);
}

void __tsan_write_range(void *start, size_t bytes)
{
    machine_access(start, bytes, true);
}

/* One thread runs everything, so plain operations do. The engine has no read-modify-write on shared memory,
 * and these would report one as a plain write. */
#define UPDATE(bits, name, result)                                                                                     \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *address, uint##bits##_t value, int order)              \
    {                                                                                                                  \
        uint##bits##_t old = *address;                                                                                 \
        (void)order;                                                                                                   \
        machine_access(address, sizeof old, true);                                                                     \
        *address = (uint##bits##_t)(result);                                                                           \
        return old;                                                                                                    \
    }

#define ATOMICS(bits)                                                                                                  \
    uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t *address, int order)                                \
    {                                                                                                                  \
        machine_atomic(address, (memory_order)order, false);                                                           \
        return *address;                                                                                               \
    }                                                                                                                  \
    void __tsan_atomic##bits##_store(uint##bits##_t *address, uint##bits##_t value, int order)                         \
    {                                                                                                                  \
        machine_atomic(address, (memory_order)order, true);                                                            \
        bool changes = *address != value;                                                                              \
        *address = value;                                                                                              \
        if (changes)                                                                                                   \
            machine_changed(address);                                                                                  \
    }                                                                                                                  \
    UPDATE(bits, exchange, value)                                                                                      \
    UPDATE(bits, fetch_add, old + value)                                                                               \
    UPDATE(bits, fetch_sub, old - value)

/* clang-format off */
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
ATOMICS(8) ATOMICS(32) ATOMICS(64)

/* Clang calls this form, and GCC the two below. */
uint32_t __tsan_atomic32_compare_exchange_val(uint32_t *address, uint32_t expected, uint32_t value, int order, ...)
/* clang-format on */
{
    return __tsan_atomic32_exchange(address, *address == expected ? value : *address, order);
}

int __tsan_atomic32_compare_exchange_strong(uint32_t *address, uint32_t *expected, uint32_t value, int order, ...)
{
    uint32_t wanted = *expected;
    *expected = __tsan_atomic32_compare_exchange_val(address, wanted, value, order);
    return *expected == wanted;
}

int __tsan_atomic32_compare_exchange_weak(uint32_t *address, uint32_t *expected, uint32_t value, int order, ...)
    __attribute__((alias("__tsan_atomic32_compare_exchange_strong")));

void *__real_memcpy(void *to, const void *from, size_t bytes);
void *__wrap_memcpy(void *to, const void *from, size_t bytes)
{
    machine_access(from, bytes, false);
    machine_access(to, bytes, true);
    return __real_memcpy(to, from, bytes);
}

void *__real_memset(void *to, int value, size_t bytes);
void *__wrap_memset(void *to, int value, size_t bytes)
{
    machine_access(to, bytes, true);
    return __real_memset(to, value, bytes);
}

/* Clang 15 and later call these instead. */
void *__tsan_memcpy(void *to, const void *from, size_t bytes) __attribute__((alias("__wrap_memcpy")));
void *__tsan_memset(void *to, int value, size_t bytes) __attribute__((alias("__wrap_memset")));

/* A freed buffer's pages may go to another rank, which a real node's separate arenas never allow. */
int __real_madvise(void *start, size_t bytes, int advice);
int __wrap_madvise(void *start, size_t bytes, int advice)
{
    if (advice == MADV_REMOVE) {
        machine_access(start, bytes, true);
        machine_forget(start, bytes);
    }
    return __real_madvise(start, bytes, advice);
}

int __wrap_sched_yield(void)
{
    machine_stall();
    return 0;
}

/* The engine's only direct system call is futex. A nap may end at any time, so it is just another stall. */
long __wrap_syscall(long number, void *word, int operation)
{
    (void)word;
    if (number == SYS_futex && operation == FUTEX_WAIT)
        machine_stall();
    return 0;
}

int __wrap_clock_gettime(clockid_t clock __attribute__((unused)), struct timespec *time)
{
    *time = (struct timespec){(time_t)(machine_time() / SECOND), (long)(machine_time() % SECOND)};
    return 0;
}
