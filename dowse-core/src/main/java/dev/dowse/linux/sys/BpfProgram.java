package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.BpfObject.LIBBPF;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/** A program of a loaded {@link BpfObject}, which owns the descriptor. */
public record BpfProgram(String name, int descriptor) {
    // enum bpf_attach_type
    private static final int TRACE_ITER = 28;
    private static final int PERF_EVENT = 41;
    static final int UPROBE_MULTI = 48;

    private static final int LINK_CREATE = 28;
    private static final int TYPE_KPROBE = 2;
    private static final int INFO_RECURSION_MISSES = 208;

    /** Attaches a program whose section names its hook. */
    public BpfLink attach() {
        return new BpfLink(name, LIBBPF.check("attach " + name, "bpf_raw_tracepoint_open", null, descriptor), null);
    }

    /** Attaches the program to a perf event. The link takes over the event, also when this fails. */
    public BpfLink attach(Descriptor perfEvent, long cookie) {
        try {
            ByteBuffer options = linkOptions().putLong(32, cookie);
            return new BpfLink(name, createLink(perfEvent.number(), PERF_EVENT, options), perfEvent);
        } catch (SystemException e) {
            perfEvent.close();
            throw e;
        }
    }

    /** Makes one link for many places in a file, in one process or with {@code pid} 0 in all. libbpf 1.1 lacks this. */
    public BpfLink attachUprobes(Path file, List<Uprobe> uprobes, boolean onReturn, int pid) {
        ByteBuffer path = Memory.cString(file.toString());
        int size = uprobes.size() * Long.BYTES;
        ByteBuffer arrays = Memory.allocate(3 * size);
        for (int i = 0; i < uprobes.size(); i++) {
            Uprobe uprobe = uprobes.get(i);
            arrays.putLong(i * Long.BYTES, uprobe.offset())
                    .putLong(size + i * Long.BYTES, uprobe.semaphore())
                    .putLong(2 * size + i * Long.BYTES, uprobe.cookie());
        }
        ByteBuffer attributes = Memory.allocate(64)
                .putInt(0, descriptor)
                .putInt(8, UPROBE_MULTI)
                .putLong(16, Memory.addressOf(path))
                .putLong(24, Memory.addressOf(arrays))
                .putLong(32, Memory.addressOf(arrays) + size)
                .putLong(40, Memory.addressOf(arrays) + 2L * size)
                .putInt(48, uprobes.size())
                .putInt(52, onReturn ? 1 : 0)
                .putInt(56, pid);
        try {
            int link = Libc.C.check("attach uprobes", "syscall", HostAbi.SYS_BPF, LINK_CREATE, attributes, 64);
            return new BpfLink(name, link, null);
        } finally {
            Reference.reachabilityFence(path);
            Reference.reachabilityFence(arrays);
        }
    }

    /** Whether the kernel has uprobe_multi links whose pid stands for a whole process. */
    public static boolean hasUprobeLinks() {
        ByteBuffer returnZero = Memory.allocate(16).put(0, (byte) 0xb7).put(8, (byte) 0x95);
        ByteBuffer options = Memory.allocate(16).putLong(0, 16).putInt(12, UPROBE_MULTI);
        int loaded = (int) LIBBPF.call("bpf_prog_load", TYPE_KPROBE, null, "Dual BSD/GPL", returnZero, 2, options);
        if (loaded < 0) {
            return false;
        }
        try (Descriptor owner = new Descriptor(loaded)) {
            BpfProgram trial = new BpfProgram("trial", owner.number());
            // A kernel that has the links gets as far as finding that "/" is not a file. The first ones to have them
            // matched a single thread; the change that mended that also began to refuse a negative pid.
            return trial.errorOfAttaching(0) == Errno.EBADF && trial.errorOfAttaching(-1) == Errno.EINVAL;
        }
    }

    private int errorOfAttaching(int pid) {
        try {
            attachUprobes(Path.of("/"), List.of(new Uprobe(0, 0, 0)), false, pid)
                    .close();
            return 0;
        } catch (SystemException e) {
            return e.errno();
        }
    }

    /** Runs a raw_tp program once, on this thread, and returns its result. */
    public int run(long... arguments) {
        ByteBuffer context = Memory.allocate(Math.max(arguments.length, 1) * Long.BYTES);
        context.asLongBuffer().put(arguments);
        // A struct bpf_test_run_opts.
        ByteBuffer options = Memory.allocate(64)
                .putLong(0, 64)
                .putLong(32, Memory.addressOf(context))
                .putInt(48, context.capacity());
        try {
            LIBBPF.check("run " + name, "bpf_prog_test_run_opts", descriptor, options);
            return options.getInt(56);
        } finally {
            Reference.reachabilityFence(context);
        }
    }

    /** Runs a task iterator on one thread, or with {@code tid} 0 on all. */
    public void iterate(int tid) {
        iterate(tid, Memory.allocate(Long.BYTES));
    }

    /** The same for an iterator that writes less than a page. Returns the count of bytes. */
    public int iterate(int tid, ByteBuffer output) {
        ByteBuffer task = Memory.allocate(16).putInt(0, tid);
        ByteBuffer options = linkOptions().putLong(16, Memory.addressOf(task)).putInt(24, task.capacity());
        try (Descriptor link = new Descriptor(createLink(0, TRACE_ITER, options));
                Descriptor run = new Descriptor(LIBBPF.check("run " + name, "bpf_iter_create", link.number()))) {
            return run.read(output);
        } finally {
            Reference.reachabilityFence(task);
        }
    }

    /** How often the kernel skipped this program because it was already running on that CPU. */
    public long misses() {
        ByteBuffer info = Memory.allocate(INFO_RECURSION_MISSES + Long.BYTES);
        LIBBPF.check("ask about " + name, "bpf_obj_get_info_by_fd", descriptor, info, Memory.ofInt(info.capacity()));
        return info.getLong(INFO_RECURSION_MISSES);
    }

    /** A {@code struct bpf_link_create_opts}. */
    private static ByteBuffer linkOptions() {
        return Memory.allocate(40).putLong(0, 40);
    }

    private int createLink(int target, int type, ByteBuffer options) {
        return LIBBPF.check("attach " + name, "bpf_link_create", descriptor, target, type, options);
    }
}
