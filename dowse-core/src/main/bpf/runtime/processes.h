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
static __always_inline __u32 python_in_name(const char *name)
{
    const __u64 python3 = 0x2e336e6f68747970; // "python3."
    if (*(__u32 *)name == 0x7062696c)         // "libp"
        name += 3;
    __u32 minor = name[8] - '0', second = name[9] - '0';
    char end = name[9];
    if (second <= 9) {
        minor = 10 * minor + second;
        end = name[10];
    }
    return *(__u64 *)name == python3 && minor < PYTHON_LAYOUTS && (!end || end == '.') ? minor : 0;
}

struct runtime_search {
    struct runtime_file file;
    struct runtime_use use;
    char name[16];
};

// Gives a process the runtime that is in a file which it has just mapped, if any is. `search` is room to work in.
static __always_inline void note_runtime(struct runtime_search *search, struct mapping *mapping, struct file *file,
                                         __u64 offset)
{
    search->file = (struct runtime_file){mapping->file_size, mapping->modified, (__u32)READ(file, f_inode, i_ino)};
    struct runtime_use *known = bpf_map_lookup_elem(&runtime_files, &search->file);
    bpf_probe_read_kernel_str(search->name, sizeof(search->name), READ(file, f_path.dentry, d_name.name));
    search->use.layout = known ? known->layout : python_in_name(search->name);
    if (!search->use.layout)
        return;
    search->use.bias = mapping->start - offset + (known ? known->bias : 0);
    search->use.instance = bpf_ktime_get_ns();
    shared.has_runtimes = true;
    // The first mapping counts, since V8 maps part of its file again. But no native frame can be found beyond generated
    // ones without their runtime, so that takes Python's place.
    struct runtime_use *present = bpf_map_lookup_elem(&runtime_processes, &mapping->header.pid);
    if (!present || (present->layout < PYTHON_LAYOUTS && search->use.layout >= PYTHON_LAYOUTS))
        bpf_map_update_elem(&runtime_processes, &mapping->header.pid, &search->use, BPF_ANY);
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
