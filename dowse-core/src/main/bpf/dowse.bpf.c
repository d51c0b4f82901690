// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The kernel side is one object, so that its programs share their maps and the kernel's BTF is parsed once.
// The tracer loads only the programs that a request needs. Later files use the earlier ones.

// clang-format off
#include "mappings.c"
#include "syscalls.c"
#include "probes.c"
#include "kernel_probes.c"
#include "anchors.c"
#include "holds.c"
#include "moves.c"
#include "waits.c"
#include "wakers.c"
#include "samples.c"
#include "processes.c"
#include "recovery.c"
#include "signals.c"
#include "faults.c"
#include "counters.c"
#include "additions.c"
#include "sweep.c"
#include "scripts.c"
// clang-format on

char LICENSE[] SEC("license") = "Dual BSD/GPL";
