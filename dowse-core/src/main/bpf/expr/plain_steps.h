// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The steps that cannot fail and call nothing. The evaluator takes several at a time, since on a processor whose
// returns are guarded against speculation a call costs more than any of them.
#pragma once
#include "expr/arithmetic.h"
#include "expr/workspace.h"

static __always_inline __u64 second_number(struct workspace *work, const struct step *step)
{
    return step->flags & STEP_IMMEDIATE ? step->operand : pop(work);
}

// Runs a step if it is a plain one. False if it is of another kind, and has not been run.
static __always_inline bool perform_plain(struct workspace *work, const struct step *step)
{
    __u32 code = step->code;
    if (code == STEP_CONSTANT) {
        push(work, step->operand);
    } else if (code == STEP_INPUT && (work->has_result || step->operand > INPUT_FLAGS)) {
        push(work, work->inputs[step->operand % INPUTS]);
    } else if (code == STEP_JUMP || code == STEP_JUMP_IF_ZERO) {
        if (code == STEP_JUMP || !pop(work))
            work->at = step->target;
    } else if (code >= STEP_ADD && code <= STEP_LESS_SIGNED) {
        __u64 right = second_number(work, step), left = pop(work);
        push(work, calculate(code, left, right));
    } else if (IS_SCRIPT && code == STEP_FETCH) {
        push(work, *(__u64 *)memory_at(work, step->size));
    } else if (IS_SCRIPT && code == STEP_KEEP) {
        __u64 number = second_number(work, step);
        *(__u64 *)memory_at(work, step->size) = number;
    } else if (IS_SCRIPT && code == STEP_FETCH_AT) {
        push(work, *(__u64 *)bytes_at(work, step->size + pop(work)));
    } else if (IS_SCRIPT && code == STEP_BIT_LENGTH) {
        push(work, bit_length(pop(work)));
    } else {
        return false;
    }
    return true;
}
