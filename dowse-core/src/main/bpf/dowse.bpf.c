// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The BPF programs are one object, so that they share their maps and the kernel's BTF is parsed once. The tracer loads
// only the programs that a request needs. Later files use the earlier ones.

// clang-format off
#include "sources/mappings.c"
#include "sources/syscalls/syscalls.c"
#include "sources/sockets/sockets.c"
#include "sources/uprobes/probes.c"
#include "sources/kernel_probes.c"
#include "sources/uprobes/pauses.c"
#include "sources/uprobes/licence.c"
#include "sources/uprobes/moves.c"
#include "sources/time/waits.c"
#include "sources/time/wakers.c"
#include "sources/time/samples.c"
#include "sources/processes.c"
#include "sources/cgroups.c"
#include "sources/recovery.c"
#include "sources/signals.c"
#include "sources/faults.c"
#include "sources/counters.c"
#include "sources/additions.c"
#include "sources/sweep.c"
#include "sources/scripts.c"
// clang-format on

char LICENSE[] SEC("license") = "Dual BSD/GPL";
