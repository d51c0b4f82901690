// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Knows which processes have a runtime. The tracer says so for a process or a file, and the hooks carry that across
// forks and into the next process that maps the file, so that its first stack is already whole.
#pragma once
#include "common/state.h"

// By the pid that the tracer sees.
MAP(runtime_processes, HASH, __u32, struct runtime_use, 1, 0);
MAP(runtime_files, HASH, struct runtime_file, struct runtime_use, 1, 0);

// A layout never changes once it has been written.
MAP(runtime_layouts, ARRAY, __u32, struct runtime_layout, 1, 0);

// The minor version in a name such as python3.12 or libpython3.9.so.1.0; 0 for any other name. Python's frames take no
// symbols to find, so this spares even its first process the wait for the tracer, which checks the version later.
static __always_inline __u32 python_in_name(const __u64 *name)
{
    const __u64 python3 = 0x2e336e6f68747970; // "python3."
    __u64 words[2] = {name[0], name[1]};
    if ((__u32)words[0] == 0x7062696c) { // "libp"
        words[0] = words[0] >> 24 | words[1] << 40;
        words[1] >>= 24;
    }
    __u32 minor = (__u8)words[1] - '0', second = (__u8)(words[1] >> 8) - '0';
    char end = words[1] >> (second <= 9 ? 16 : 8);
    minor = second <= 9 ? 10 * minor + second : minor;
    return words[0] == python3 && minor < PYTHON_LAYOUTS && (!end || end == '.') ? minor : 0;
}

// Gives a process the runtime that is in a file which it has just mapped, if any is. `base` is where the file's offset
// 0 would be.
__noinline int note_runtime(struct mapping *mapping, __u64 address, __u64 base)
{
    if (!mapping)
        return 0;
    struct file *file = (struct file *)address;
    struct runtime_file key = {mapping->file_size, mapping->modified, (__u32)READ(file, f_inode, i_ino)};
    struct runtime_use *known = bpf_map_lookup_elem(&runtime_files, &key);
    __u64 name[2] = {};
    bpf_probe_read_kernel_str(name, sizeof(name), READ(file, f_path.dentry, d_name.name));
    struct runtime_use use = {base + (known ? known->bias : 0), 0, known ? known->layout : python_in_name(name)};
    if (!use.layout)
        return 0;
    use.instance = bpf_ktime_get_ns();
    shared.has_runtimes = true;
    // The first mapping counts, since V8 maps part of its file again. But no native frame can be found beyond generated
    // ones without their runtime, so that takes Python's place.
    __u32 pid = mapping->header.pid;
    struct runtime_use *present = bpf_map_lookup_elem(&runtime_processes, &pid);
    if (!present || (present->layout < PYTHON_LAYOUTS && use.layout >= PYTHON_LAYOUTS))
        bpf_map_update_elem(&runtime_processes, &pid, &use, BPF_ANY);
    return 0;
}

// Follows a fork, an exec or an exit.
static __always_inline void move_runtime(struct mapping *record)
{
    if (!shared.has_runtimes)
        return;
    struct runtime_use *inherited =
        record->change == MAPPING_FORKED ? bpf_map_lookup_elem(&runtime_processes, &record->parent) : NULL;
    if (inherited) {
        struct runtime_use use = {inherited->bias, bpf_ktime_get_ns(), inherited->layout};
        bpf_map_update_elem(&runtime_processes, &record->header.pid, &use, BPF_ANY);
    } else {
        bpf_map_delete_elem(&runtime_processes, &record->header.pid);
    }
}
