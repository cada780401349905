/* Private memory that its owner lets others read through the kernel: cross-memory attach. */
#pragma once

#include "shmem/base.h"

/* The addresses are the owner's. The offer stands for as long as the seal holds `stamp`, which no other process would
 * have in that place, should one inherit the id. */
struct offer {
    const char *data; /* NULL: nothing is offered */
    const _Atomic uint64_t *seal;
    uint64_t stamp;
    int64_t pid;
};

/* Nothing is offered if the seal is 0. */
struct offer offer_make(const void *data, const _Atomic uint64_t *seal);

/* Copies a range of the bytes, which must have been offered, to the same range of `to`. False if the system refuses, or
 * the offer has lapsed: that range of `to` is then undefined. */
bool offer_read(const struct offer *offer, char *to, size_t offset, size_t bytes);
