// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The room into which the tracer writes a script's routines as instructions, before it loads the programs. Those handle
// only the usual steps, some by calling the evaluator's own functions. At any other step, and at any failure, they give
// that step back to the evaluator.
#pragma once
#include "expr/actions.h"

#ifdef RUNS_SCRIPTS

_Static_assert(__builtin_offsetof(struct workspace, stack) == __builtin_offsetof(struct workspace, inputs[INPUTS]),
               "see abi/scripts.h");
_Static_assert(__builtin_offsetof(struct workspace, inputs) == INPUTS_OFFSET, "see abi/scripts.h");

// Takes the steps from work->at on, as far as it can. True if that was to the routine's end.
__noinline int take_translated_steps(struct workspace *work)
{
    if (!(work = as_map_value(work)))
        return false;
    register __u64 *inputs asm("r6") = work->inputs;
    register __u64 top asm("r7") = work->stack[(work->depth - 1) % STACK_SLOTS];
    register struct script *own asm("r8") = &script;
    register __u8 *memory asm("r9") = work->data;
    register __u64 step asm("r1") = work->at;
    register long result asm("r0");
    // Linux 6.1 verifies this even where it is never called, so the empty room has a result too.
    asm volatile(".rept %[room] - 1; r1 = %[mark]; .endr; r0 = %[none]"
                 : "=r"(result), "+r"(step), "+r"(top)
                 : "r"(inputs), "r"(own),
                   "r"(memory), [room] "i"(TRANSLATION_ROOM), [mark] "i"(TRANSLATION_MARK), [none] "i"(NOT_TRANSLATED)
                 : "r2", "r3", "r4", "r5", "memory");
    if (result == NOT_TRANSLATED)
        return false;
    work->at = result >> RESULT_STEP_SHIFT;
    work->depth = result & RESULT_DEPTH;
    work->stack[(work->depth - 1) % STACK_SLOTS] = top;
    return !!(result & RESULT_ENDED);
}

// Only the evaluator knows that the registers cannot be read without a result, and that a spoilt statement changes no
// map.
static __always_inline bool ends_translated(struct workspace *work)
{
    return settings.is_translated && work->has_result && !*failure_of(work) && take_translated_steps(work);
}

#else

static __always_inline bool ends_translated(struct workspace *work)
{
    return false;
}

#endif
