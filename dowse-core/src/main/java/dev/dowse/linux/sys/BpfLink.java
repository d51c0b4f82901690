package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.BpfObject.LIBBPF;

import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** An attached program. The kernel detaches it when the last descriptor of the link is closed. */
public final class BpfLink implements AutoCloseable {
    /**
     * How often to check that a link is gone: for three seconds in all. A child that another thread has just forked
     * holds every descriptor until it calls exec, and a tool that lists links holds each in turn. On a busy machine
     * either can take a while.
     */
    private static final int CHECKS = 600;

    private static final int INFO_MISSED = 48;

    private final String program;
    private final Descriptor link;
    private final @Nullable Descriptor perfEvent;
    private final int id;

    BpfLink(String program, int link, @Nullable Descriptor perfEvent) {
        this.program = program;
        this.link = new Descriptor(link);
        this.perfEvent = perfEvent;
        ByteBuffer info = Memory.allocate(2 * Integer.BYTES);
        LIBBPF.call("bpf_obj_get_info_by_fd", link, info, Memory.ofInt(info.capacity()));
        this.id = info.getInt(Integer.BYTES);
    }

    /** How often the kernel had to pass this link's kprobe over. Linux says so from 6.7 on. */
    public long missedKprobes() {
        ByteBuffer info = Memory.allocate(INFO_MISSED + Long.BYTES);
        LIBBPF.check(
                "ask about " + program, "bpf_obj_get_info_by_fd", link.number(), info, Memory.ofInt(info.capacity()));
        return info.getLong(INFO_MISSED);
    }

    /** Closes the link, and throws if the program is still attached afterwards. */
    @Override
    public void close() {
        try (perfEvent) {
            link.close();
        }
        for (int check = 0; check < CHECKS; check++) {
            int survivor = (int) LIBBPF.call("bpf_link_get_fd_by_id", id);
            if (survivor < 0) {
                return;
            }
            new Descriptor(survivor).close();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
        throw new SystemException("cannot detach BPF link " + id + " (" + program
                + "): another process holds or has pinned it; 'bpftool link show id " + id + "' says which");
    }
}
