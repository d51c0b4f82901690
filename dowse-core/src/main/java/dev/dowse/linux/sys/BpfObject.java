package dev.dowse.linux.sys;

import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A BPF object in libbpf: set up, then loaded once. Nothing is loaded that was not asked for. */
public final class BpfObject implements AutoCloseable {
    static final NativeLibrary LIBBPF = NativeLibrary.withElfutils("libbpf.so.1", "libbpf1");

    /** Lets libbpf print its progress, and the verifier's log, to standard error. */
    public static final boolean DEBUG = System.getenv("DOWSE_DEBUG") != null;

    // A struct bpf_object_open_opts.
    private static final int OPTIONS_SIZE = 56;
    private static final int BTF_CUSTOM_PATH = 48;

    /** Has the object's bytes, some megabytes that libbpf reads until the object is loaded. */
    private final Arena image = Arena.ofShared();

    private final Optional<Descriptor> types;
    private final Map<String, BpfProgram> programs = new ConcurrentHashMap<>();
    private long object;

    /** {@code kernelTypes} is BTF to relocate against, in place of all of the kernel's. */
    public BpfObject(byte[] elf, Optional<byte[]> kernelTypes) {
        if (!DEBUG) {
            LIBBPF.call("libbpf_set_print", 0);
        }
        long bytes = image.allocateFrom(ValueLayout.JAVA_BYTE, elf).address();
        types = kernelTypes.map(Libc::fileInMemory);
        Optional<ByteBuffer> path = types.map(file -> Memory.cString(file.path().toString()));
        ByteBuffer options = Memory.allocate(OPTIONS_SIZE)
                .putLong(0, OPTIONS_SIZE)
                .putLong(BTF_CUSTOM_PATH, path.map(Memory::addressOf).orElse(0L));
        try {
            object = LIBBPF.call("bpf_object__open_mem", bytes, elf.length, options);
        } finally {
            Reference.reachabilityFence(path);
        }
        if (object == 0) {
            int errno = NativeLibrary.errno();
            releaseInputs();
            throw new SystemException("cannot open the BPF programs", errno);
        }
        for (long program = nextProgram(0); program != 0; program = nextProgram(program)) {
            LIBBPF.call("bpf_program__set_autoload", program, false);
        }
    }

    public static String libbpfVersion() {
        return Memory.stringAt(LIBBPF.call("libbpf_version_string"));
    }

    public static int possibleCpus() {
        return LIBBPF.check("count the CPUs", "libbpf_num_possible_cpus");
    }

    public void enable(String program) {
        LIBBPF.call("bpf_program__set_autoload", find("program", program), true);
    }

    public void enableForUprobeLinks(String program) {
        enable(program);
        LIBBPF.call("bpf_program__set_expected_attach_type", find("program", program), BpfProgram.UPROBE_MULTI);
    }

    /** Uses another object's map in place of its own of that name. */
    public void share(BpfMap map) {
        LIBBPF.check("share map " + map.name(), "bpf_map__reuse_fd", find("map", map.name()), map.descriptor());
    }

    /** Uses all maps of a loaded object with the same image. */
    public void shareAll(BpfObject other) {
        for (long own = nextMap(0), theirs = other.nextMap(0);
                own != 0;
                own = nextMap(own), theirs = other.nextMap(theirs)) {
            LIBBPF.check("share a map", "bpf_map__reuse_fd", own, (int) LIBBPF.call("bpf_map__fd", theirs));
        }
    }

    public void resize(String map, int entries) {
        LIBBPF.check("size map " + map, "bpf_map__set_max_entries", find("map", map), entries);
    }

    public void resizeValue(String map, int bytes) {
        LIBBPF.check("size the values of map " + map, "bpf_map__set_value_size", find("map", map), bytes);
    }

    public void initialise(String section, ByteBuffer value) {
        LIBBPF.check("fill " + section, "bpf_map__set_initial_value", find("map", section), value, value.capacity());
    }

    public void load() {
        LIBBPF.check("load the BPF programs", "bpf_object__load", object);
        releaseInputs();
    }

    private void releaseInputs() {
        types.ifPresent(Descriptor::close);
        if (image.scope().isAlive()) {
            image.close();
        }
    }

    public BpfProgram program(String name) {
        return programs.computeIfAbsent(
                name,
                _ -> new BpfProgram(
                        name, LIBBPF.check("find program " + name, "bpf_program__fd", find("program", name))));
    }

    public BpfMap map(String name) {
        return new BpfMap(name, LIBBPF.check("find map " + name, "bpf_map__fd", find("map", name)));
    }

    private long nextProgram(long previous) {
        return LIBBPF.call("bpf_object__next_program", object, previous);
    }

    private long nextMap(long previous) {
        return LIBBPF.call("bpf_object__next_map", object, previous);
    }

    private long find(String kind, String name) {
        long found = object == 0 ? 0 : LIBBPF.call("bpf_object__find_" + kind + "_by_name", object, name);
        if (found == 0) {
            throw new IllegalStateException("no BPF " + kind + " named " + name);
        }
        return found;
    }

    @Override
    public void close() {
        LIBBPF.call("bpf_object__close", object);
        object = 0;
        releaseInputs();
    }
}
