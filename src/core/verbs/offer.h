/* The verbs for a block that its reader may copy straight from the writer's private memory. See verbs.h.
 *
 * Reading an offer can fail at any time, so the writer must still send whatever its reader goes on waiting for. */
#pragma once

#include "core/settings.h"
#include "core/verbs/post.h"
#include "core/verbs/receive.h"

/* The call then lasts until the readers have released all its posts. A block that can be lent needs no offer, and one
 * that must be packed allows none: the post says so. */
INLINE bool send_offer(struct call *call, uint64_t step, const struct block *from, struct readers readers)
{
    char *payload = claim(call, step, sizeof(struct offer));
    if (!payload)
        return false;
    bool offers = !from->type && !can_lend(call, from->base, from->bytes);
    struct offer offer = offer_make(offers ? from->base : NULL, &call->lane->team->seal);
    *(struct offer *)payload = offer;
    publish_part(call, step, from->bytes, readers);
    if (offer.data) {
        call->at.offer = offer;
        call->lent = true;
    }
    return true;
}

/* The offer holds while this rank has yet to release a post of the block. */
INLINE bool receive_offer(struct call *call, int rank, uint64_t step, const struct block *to)
{
    const char *payload = receive_part(call, rank, step, sizeof(struct offer), to->bytes);
    if (payload)
        call->at.offer = *(const struct offer *)payload;
    return payload != NULL;
}

INLINE bool take_offered(struct call *call, const struct block *to, size_t offset, size_t bytes)
{
    struct offer offer = call->at.offer; /* a copy, so that the call need not lie in memory */
    if (!offer.data || to->type || !settings_allow_cross_memory() || !offer_read(&offer, to->base, offset, bytes)) {
        call->at.offer.data = NULL;
        return false;
    }
    lane_moved(call->lane);
    return true;
}
