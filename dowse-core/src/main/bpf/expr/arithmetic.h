// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The steps that take two numbers and cannot fail. The agent of a patched process runs them too.
#pragma once
#include "abi/routines.h"

static __always_inline __u64 calculate(__u32 code, __u64 left, __u64 right)
{
    // clang-format off
    switch (code) {
    case STEP_ADD:                return left + right;
    case STEP_SUBTRACT:           return left - right;
    case STEP_MULTIPLY:           return left * right;
    case STEP_AND:                return left & right;
    case STEP_OR:                 return left | right;
    case STEP_XOR:                return left ^ right;
    case STEP_SHIFT_LEFT:         return right < 64 ? left << right : 0;
    case STEP_SHIFT_RIGHT:        return right < 64 ? left >> right : 0;
    case STEP_SHIFT_RIGHT_SIGNED: return (long)left >> (right < 64 ? right : 63);
    case STEP_EQUAL:              return left == right;
    case STEP_LESS:               return left < right;
    default:                      return (long)left < (long)right;
    }
    // clang-format on
}
