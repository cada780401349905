#include "core/measure.h"

#include <corale_lab.h>

#include <inttypes.h>
#include <stdio.h>

/* Where partial results travel between ranks, they travel as fp32, so that only the last is rounded. */
void call_widen(struct call *call, const corale_team *team)
{
    if (team->folds_once)
        return;
    type_init_widened(&call->widened, call->recv.type);
    call->in = (struct block){(char *)(call->in_place ? call->recv.base : call->send.base), 2 * call->in.bytes,
                              &call->widened};
    call->out = (struct block){(char *)call->recv.base, 2 * call->out.bytes, &call->widened};
    call->out_start *= 2;
    call->bytes *= 2;
    call->reducer.type = &call->widened;
    call->reducer.element = sizeof(float);
    call->reducer.combine = team->kernels->combine[CORALE_BASIC_FLOAT][call->reducer.op.code];
}

void signature_describe(uint64_t signature, uint64_t bytes, char *text, size_t room)
{
    corale_collective collective = (corale_collective)(uint8_t)signature;
    const char *name = corale_collective_name(collective);
    const char *op = corale_op_name((corale_op_code)(uint8_t)(signature >> SIGNATURE_OP));
    char reduction[64] = "";
    char root[32] = "";
    char size[32] = "";
    if (!name || !op) {
        snprintf(text, room, "an unknown call");
        return;
    }
    if (is_one_of(collective, REDUCTIONS))
        snprintf(reduction, sizeof reduction, ", %s of %u-byte elements", op,
                 (unsigned)(uint16_t)(signature >> SIGNATURE_ELEMENT));
    if (is_one_of(collective, ROOTED))
        snprintf(root, sizeof root, ", root %d", (int)(signature >> SIGNATURE_ROOT));
    else if (signature >> SIGNATURE_ROOT)
        snprintf(root, sizeof root, ", counts with digest %x", (unsigned)(signature >> SIGNATURE_ROOT));
    if (bytes && collective != CORALE_BARRIER) /* across nodes, it travels as a byte */
        snprintf(size, sizeof size, ", %" PRIu64 " bytes", bytes);
    char details[sizeof reduction + sizeof root + sizeof size];
    snprintf(details, sizeof details, "%s%s%s", size, reduction, root);
    snprintf(text, room, "%s(%s)", name, *details ? details + 2 : "");
}
