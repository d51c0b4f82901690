// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The hooks on cgroups as they are made and removed. A new one comes into scope here, before any process is in it, if
// its parent is in scope or it has the path that the target's had before. The tracer decides on all others.
// Both tracepoints run with interrupts off, so no kernel can skip them.
#include "common/programs.h"
#include "common/rings.h"
#include "common/scope.h"

static __always_inline bool has_lasting_path(const struct cgroup_record *record)
{
    __u64 difference = 0;
    for (int i = 0; i < CGROUP_PATH_WORDS; i++)
        difference |= record->path[i] ^ shared.lasting_cgroup[i];
    return !difference;
}

// The tracepoints also fire in the hierarchies of version 1.
static __always_inline bool is_of_version_2(struct cgroup *group)
{
    return !READ(group, root, hierarchy_id);
}

PROGRAM("tp_btf/cgroup_mkdir", cgroup_made, __u64)
{
    struct cgroup *group = (struct cgroup *)plain(context[0]);
    if (!is_of_version_2(group))
        return 0;
    struct cgroup_record record = {.id = READ(group, kn, id)};
    fill_header(&record.header, RECORD_CGROUP, current, visible_ids(current));
    bpf_probe_read_kernel_str(record.path, sizeof(record.path), (const char *)context[1]);
    // A cgroup starts with its own subsystem state, so the parent's state is the parent.
    __u64 parent = READ((struct cgroup *)READ(group, self.parent), kn, id);
    bool yes = true;
    if (settings.scope == SCOPE_CGROUP && (bpf_map_lookup_elem(&cgroups, &parent) || has_lasting_path(&record)))
        record.is_in_scope = !bpf_map_update_elem(&cgroups, &record.id, &yes, BPF_ANY);
    send_notice(&record.header, sizeof(record), true);
    return 0;
}

PROGRAM("tp_btf/cgroup_rmdir", cgroup_removed, __u64)
{
    struct cgroup *group = (struct cgroup *)plain(context[0]);
    __u64 id = READ(group, kn, id);
    if (is_of_version_2(group))
        bpf_map_delete_elem(&cgroups, &id);
    return 0;
}
