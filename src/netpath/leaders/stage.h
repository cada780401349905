/* The stages that a segment passes, for a program that records them. */
#pragma once

#include "shmem/base.h"

enum stage { STAGE_NODE_IN, STAGE_LEADERS_IN, STAGE_LEADERS_OUT, STAGE_WAITING, STAGE_NODE_OUT, STAGE_DONE };

/* NULL, or told of each stage that a segment enters on this rank; perhaps more than once. */
extern void (*stage_observer)(size_t segment, enum stage stage);

INLINE void stage_enter(size_t segment, enum stage stage)
{
    if (UNLIKELY(stage_observer))
        stage_observer(segment, stage);
}
