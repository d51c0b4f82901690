// Runs the routines that need only registers and arithmetic. The plan gives the agent no others.
#pragma once
#include "hit.h"

#include "expr/arithmetic.h"

static __u64 input(const struct hit *hit, const struct patch_span *span, __u64 index)
{
    switch (index) {
    case INPUT_IP:
        return hit->site->address;
    case INPUT_FLAGS:
        return hit->registers->flags;
    case INPUT_THREAD_POINTER:
        return thread_pointer();
    case INPUT_PID:
        return agent.pid;
    case INPUT_TID:
        return hit->tid;
    case INPUT_CPU:
        return current_cpu();
    case INPUT_DURATION:
        return span->end - span->start;
    default:
        return hit->registers->general[index % GENERAL_REGISTERS];
    }
}

static __u64 divide(__u32 code, __u64 left, __u64 right)
{
    bool wants_quotient = code == STEP_DIVIDE || code == STEP_DIVIDE_SIGNED;
    if (code == STEP_DIVIDE || code == STEP_REMAINDER)
        return wants_quotient ? left / right : left % right;
    // The processor traps if the smallest number is divided by -1.
    if ((long)right == -1)
        return wants_quotient ? -left : 0;
    return wants_quotient ? (long)left / (long)right : (long)left % (long)right;
}

static inline void emit(struct patch_span *span, __u64 value, enum item_status status)
{
    if (span->count < PATCH_VALUES) {
        span->values[span->count] = value;
        span->statuses[span->count++] = status;
    }
}

static bool run_routine(const struct hit *hit, struct patch_span *span, __u32 at)
{
    const struct step *steps = table(agent.steps);
    __u64 stack[STACK_SLOTS], *top = stack;
    for (;;) {
        const struct step *step = &steps[at++];
        enum item_status failure = ITEM_WHOLE;
        __u64 operand = step->operand;
        switch (step->code) {
        case STEP_END:
            return true;
        case STEP_CONSTANT:
            *top++ = operand;
            break;
        case STEP_INPUT:
            *top++ = input(hit, span, operand);
            failure = hit->has_result || operand > INPUT_FLAGS ? ITEM_WHOLE : ITEM_NO_RESULT;
            break;
        case STEP_SAVED:
            operand /= sizeof(struct item) + sizeof(__u64);
            *top++ = span->values[operand];
            failure = span->statuses[operand];
            break;
        case STEP_LOAD: // only a jump's guard has this, for the word that the jump itself is about to read
            top[-1] = *(const __u64 *)top[-1];
            break;
        case STEP_JUMP:
        case STEP_JUMP_IF_ZERO:
            at = step->code == STEP_JUMP || !*--top ? step->target : at;
            break;
        case STEP_REQUIRE:
            if (!*--top)
                return false;
            break;
        case STEP_EMIT:
            emit(span, *--top, ITEM_WHOLE);
            break;
        default:
            operand = step->flags & STEP_IMMEDIATE ? operand : *--top;
            if (step->code >= STEP_ADD)
                top[-1] = calculate(step->code, top[-1], operand);
            else if (operand)
                top[-1] = divide(step->code, top[-1], operand);
            else
                failure = ITEM_DIVIDED_BY_ZERO;
        }
        if (failure && !step->target) {
            __sync_fetch_and_add(&hit->area->undecided, 1);
            return false;
        }
        if (failure) {
            if (!(step->flags & STEP_LENIENT))
                emit(span, 0, failure);
            top = stack;
            at = step->target;
        }
    }
}

// Adds a routine's values to a span. False if the routine rejects the event.
static inline bool evaluate(const struct hit *hit, struct patch_span *span, __u32 routine)
{
    return !routine || run_routine(hit, span, routine);
}
