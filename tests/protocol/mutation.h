/* Faults that `mutate` plants in a copy of the engine, to show that the checks find them. */
#pragma once

enum mutation { UNHARMED, WEAK_POST, WEAK_RELEASE, EARLY_SLOT, EARLY_BUFFER, EARLY_POST_TRUSTED };

extern enum mutation mutation;

#define MUTABLE_RELEASE(fault, ...)                                                                                    \
    (mutation == (fault) ? atomic_store_explicit(__VA_ARGS__, memory_order_relaxed)                                    \
                         : atomic_store_explicit(__VA_ARGS__, memory_order_release))
