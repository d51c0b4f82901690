// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The number that stands for a type of the kernel in a cast, until the tracer puts that type's id in its place.
#pragma once

enum cast {
    CAST_TYPE = 0x7d05e7c5, // no instruction has this number for any other reason
};
