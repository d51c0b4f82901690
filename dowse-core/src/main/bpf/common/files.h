// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Says what a descriptor or a mapping refers to. bpf_d_path is not allowed in these hooks, so paths are walked here.
#pragma once
#include "common/scratch.h"

enum {
    MAX_NAME = 256,
    MAX_WALK = MAX_PATH / 2 + 64, // one-letter names, and mounts between them
    // A fingerprint also depends on the time, in steps of 4 ms. That bounds how long a renamed directory goes
    // unnoticed, and is shorter than the kernel takes to reuse a dentry's address.
    FINGERPRINT_TIME_SHIFT = 22,
};

struct place {
    struct vfsmount *mount;
    struct dentry *dentry;
};

// Reads a path's mount and dentry: in one read, unless the kernel orders the two fields otherwise.
static __always_inline struct place place_at(const struct path *path)
{
    struct place place;
    if (bpf_core_field_offset(path->mnt) || bpf_core_field_offset(path->dentry) != sizeof(void *))
        return (struct place){READ(path, mnt), READ(path, dentry)};
    read_kernel(&place, sizeof(place), path);
    return place;
}

// The fields of a dentry that change when its file is moved, renamed or deleted.
struct lineage {
    void *hashed;
    struct dentry *parent;
    __u64 name_hash;
};

// Reads a dentry's lineage: in one read where the fields are neighbours, as they are unless the kernel's structures
// were shuffled.
static __always_inline void read_lineage(struct lineage *lineage, struct dentry *dentry)
{
    __u32 first = bpf_core_field_offset(dentry->d_hash.pprev);
    if (bpf_core_field_offset(dentry->d_parent) == first + 8 &&
        bpf_core_field_offset(dentry->d_name.hash_len) == first + 16) {
        read_kernel(lineage, sizeof(*lineage), (void *)dentry + first);
        return;
    }
    lineage->hashed = READ(dentry, d_hash.pprev);
    lineage->parent = READ(dentry, d_parent);
    lineage->name_hash = READ(dentry, d_name.hash_len);
}

static long next_component(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct dentry *dentry = scratch->walk.dentry;
    struct vfsmount *inner = scratch->walk.mount;
    if (dentry == scratch->walk.root && inner == scratch->walk.root_mount)
        return scratch->walk.done = true;

    if (dentry == READ(inner, mnt_root)) {
        __u64 offset = bpf_core_field_offset(struct mount, mnt);
        struct mount *mount = (void *)inner - offset, *parent = READ(mount, mnt_parent);
        scratch->walk.dentry = READ(mount, mnt_mountpoint);
        scratch->walk.mount = (void *)parent + offset;
        return scratch->walk.done = parent == mount;
    }

    __u64 end = scratch->walk.end;
    barrier_var(end);
    if (end > sizeof(scratch->data) - MAX_NAME || end - scratch->walk.start > MAX_PATH)
        return true;
    long size = bpf_probe_read_kernel_str(scratch->data + end, MAX_NAME, READ(dentry, d_name.name));
    if (size <= 0)
        return true;
    scratch->walk.end = end + size;
    scratch->walk.dentry = READ(dentry, d_parent);
    return scratch->walk.dentry == dentry;
}

// Pipes, sockets and their like have a dentry that is in no tree.
static __always_inline bool is_pseudo(struct place place, struct dentry *parent)
{
    return parent == place.dentry && place.dentry != READ(place.mount, mnt_root);
}

static __always_inline struct description *begin_description(struct chunk *chunk, enum description_kind kind)
{
    struct description *description = (struct description *)(chunk + 1);
    *description = (struct description){.kind = kind};
    return description;
}

// Adds a chunk that describes a file, by its path from the current task's root.
__noinline int describe_file(struct scratch *scratch, __u64 key, __u64 mount, __u64 dentry, __u64 offset)
{
    struct place place = {(struct vfsmount *)mount, (struct dentry *)dentry};
    if (!scratch)
        return 0;
    struct chunk *chunk = begin_chunk(scratch, key);
    if (!chunk)
        return 0;
    struct description *description = begin_description(chunk, DESCRIBES_PATH);
    struct inode *inode = READ(place.dentry, d_inode);
    struct dentry *parent = READ(place.dentry, d_parent);
    description->inode = READ(inode, i_ino);
    description->offset = offset;

    long size;
    if (is_pseudo(place, parent)) {
        description->kind = DESCRIBES_PSEUDO;
        description->magic = READ(inode, i_sb, s_magic);
        size = bpf_probe_read_kernel_str(description + 1, MAX_NAME, READ(place.dentry, d_name.name));
    } else {
        struct fs_struct *fs = current->fs;
        description->deleted = parent != place.dentry && !READ(place.dentry, d_hash.pprev);
        scratch->walk.dentry = place.dentry;
        scratch->walk.mount = place.mount;
        scratch->walk.root = READ(fs, root.dentry);
        scratch->walk.root_mount = READ(fs, root.mnt);
        scratch->walk.start = scratch->walk.end = scratch->size + sizeof(*chunk) + sizeof(*description);
        scratch->walk.done = false;
        struct scratch *context = scratch;
        bpf_loop(MAX_WALK, next_component, &context, 0);
        description->cut = !scratch->walk.done;
        size = scratch->walk.end - scratch->walk.start;
    }
    end_chunk(scratch, chunk, sizeof(*description) + (size > 0 ? size : 0));
    return 0;
}

static __always_inline void describe_without_file(struct scratch *scratch, __u64 key, enum description_kind kind)
{
    struct chunk *chunk = begin_chunk(scratch, key);
    if (chunk) {
        begin_description(chunk, kind);
        end_chunk(scratch, chunk, sizeof(struct description));
    }
}

// Records a descriptor's fingerprint, and says whether the tracer has to be told of it.
static __always_inline bool is_news(struct scratch *scratch, struct thread *thread, __u32 fd, __u64 hash)
{
    __u32 fingerprint = mix(mix(hash, fd), scratch->now >> FINGERPRINT_TIME_SHIFT) | 1;
    __u32 *known = &thread->descriptors[fd % DESCRIPTOR_SLOTS];
    if (*known == fingerprint && scratch->kind == CHUNK_DESCRIPTOR)
        return false;
    *known = fingerprint;
    thread->described = true;
    return true;
}

// Adds a chunk that describes a socket. It is written in place and, given a thread, kept only if it has changed, as it
// does when the socket is bound or connected.
__noinline int describe_socket(struct scratch *scratch, struct thread *thread, __u32 fd, __u64 address, __u64 inode)
{
    if (!scratch)
        return 0;
    struct chunk *chunk = begin_chunk(scratch, (__s32)fd);
    if (!chunk)
        return 0;
    struct description *description = begin_description(chunk, DESCRIBES_SOCKET);
    struct endpoints *ends = (struct endpoints *)(description + 1);
    struct sock *sock = READ((struct socket *)address, sk);
    __u16 family = READ(sock, __sk_common.skc_family);
    __u64 name_size = 0;
    description->inode = inode;
    *ends = (struct endpoints){.family = family};

    if (family == AF_INET || family == AF_INET6) {
        ends->local_port = READ(sock, __sk_common.skc_num);
        ends->remote_port = READ(sock, __sk_common.skc_dport);
    }
    if (family == AF_INET) {
        ends->local[0] = READ(sock, __sk_common.skc_rcv_saddr);
        ends->remote[0] = READ(sock, __sk_common.skc_daddr);
    } else if (family == AF_INET6 && bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
        bpf_core_read(ends->local, sizeof(ends->local), &sock->__sk_common.skc_v6_rcv_saddr);
        bpf_core_read(ends->remote, sizeof(ends->remote), &sock->__sk_common.skc_v6_daddr);
    } else if (family == AF_UNIX && bpf_core_type_exists(struct unix_sock)) {
        struct sock *peer = READ((struct unix_sock *)sock, peer);
        struct socket *peer_socket = peer ? READ(peer, sk_socket) : NULL;
        struct unix_address *name = READ((struct unix_sock *)sock, addr);
        if (!name && peer)
            name = READ((struct unix_sock *)peer, addr);
        if (peer_socket)
            ends->remote[0] = READ(peer_socket, file, f_inode, i_ino);
        if (name) {
            name_size = at_most(READ(name, len) - sizeof(family), sizeof(struct sockaddr_un));
            bpf_probe_read_kernel(ends + 1, name_size,
                                  (void *)name + bpf_core_field_offset(name->name) + sizeof(family));
        }
    }

    __u64 hash = mix(mix(inode, name_size), ends->local_port << 16 | ends->remote_port);
    hash = mix(mix(mix(mix(hash, ends->local[0]), ends->local[1]), ends->remote[0]), ends->remote[1]);
    if (!thread || is_news(scratch, thread, fd, hash)) {
        ends->type = READ(sock, sk_type);
        ends->protocol = READ(sock, sk_protocol);
        end_chunk(scratch, chunk, sizeof(*description) + sizeof(*ends) + name_size);
    }
    return 0;
}

static __always_inline struct file *file_of(struct task_struct *task, __u32 fd)
{
    struct fdtable *table = task->files->fdt;
    struct file *file = NULL;
    if (fd < table->max_fds)
        read_kernel(&file, sizeof(file), table->fd + fd);
    return file;
}

// Adds a chunk that describes a descriptor, unless the last one that this thread sent for its slot still holds.
// The kernel's own table is read each time, so no dup, close, fork or exec has to be seen.
__noinline int describe_descriptor(struct scratch *scratch, struct thread *thread, __u32 fd)
{
    if (!scratch || !thread)
        return 0;
    struct task_struct *task = current;
    struct file *file = NULL;
    struct place place;
    if ((__s32)fd == AT_FDCWD) {
        struct fs_struct *fs = READ(task, fs);
        place = place_at(&fs->pwd);
    } else {
        file = file_of(task, fd);
        if (!file) {
            if (is_news(scratch, thread, fd, 0))
                describe_without_file(scratch, (__s32)fd, DESCRIBES_NOTHING);
            return 0;
        }
        place = place_at(&file->f_path);
    }

    struct lineage lineage;
    read_lineage(&lineage, place.dentry);
    __u64 hash = mix(mix((__u64)place.mount, (__u64)place.dentry), (__u64)lineage.parent);
    hash = mix(hash, lineage.name_hash + !lineage.hashed);
    if (lineage.parent == place.dentry) {
        struct inode *inode = READ(place.dentry, d_inode);
        __u64 number = READ(inode, i_ino);
        if (READ(inode, i_sb, s_magic) == SOCKFS_MAGIC)
            return describe_socket(scratch, thread, fd, (__u64)READ(file, private_data), number);
        hash = mix(hash, number);
    }
    if (is_news(scratch, thread, fd, hash))
        describe_file(scratch, (__s32)fd, (__u64)place.mount, (__u64)place.dentry, 0);
    return 0;
}

// Forgets which descriptors the tracer knows, when a record with descriptions will never reach it.
static __always_inline void forget_descriptors(struct thread *thread)
{
    if (thread->described)
        __builtin_memset(thread->descriptors, 0, sizeof(thread->descriptors));
}
