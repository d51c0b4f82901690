package dev.dowse.capture.sources.patch;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.Patcher;
import dev.dowse.binary.elf.FileId;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.PatchPlan;
import dev.dowse.plan.PatchedFile;
import dev.dowse.plan.Probe;
import dev.dowse.plan.Site;
import dev.dowse.request.Request;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What is mapped beside one loaded file: the agent, its tables, the file's stubs and their journal.
 *
 * @param start the address of the image, which the gate's page comes before
 * @param bias what the process adds to the file's addresses
 */
record AgentImage(PatchedFile file, long bias, long start, ByteBuffer bytes, Patcher.Stubs stubs) {
    /** "dowse", and the version of the header and the journal, which a later release has to be able to read. */
    static final long MAGIC = 0x01_0000_6573_776f_64L;

    private static final int ENTRY = 256;
    private static final int ALIGNMENT = 16;

    /** The biases at which a process has loaded a file. */
    static List<Long> biasesOf(PatchedFile file, List<Task.Code> code) {
        long address = file.sites().firstKey();
        long offset = requireNonNull(file.sites().get(address)).offset();
        return code.stream()
                .filter(mapping -> mapping.contains(mapping.start() + offset - mapping.offset()) && isOf(mapping, file))
                .map(mapping -> mapping.start() + offset - mapping.offset() - address)
                .toList();
    }

    private static boolean isOf(Task.Code mapping, PatchedFile file) {
        try {
            return mapping.path().equals(file.name())
                    || (mapping.path().startsWith("/")
                            && FileId.of(mapping.link()).isSameFileAs(file.id()));
        } catch (IOException e) {
            return false;
        }
    }

    static AgentImage of(PatchPlan plan, PatchedFile file, long bias, FreeSpace space) {
        Patcher patcher = Architecture.HOST.patcher();
        Map<Long, Integer> numbers = new HashMap<>();
        file.sites().keySet().forEach(address -> numbers.put(address, numbers.size()));
        long near = bias + file.sites().firstKey();
        Patcher.Stubs trial = patcher.assemble(file.detours(), numbers, bias, near, near);

        byte[] agent = agent();
        int sites = aligned(agent.length);
        int probes = aligned(sites + file.sites().size() * Abi.PatchSite.BYTES);
        int steps = aligned(probes + file.probes().size() * Abi.PatchProbe.BYTES);
        int journal = aligned(steps + plan.probes().routines().size() * Abi.Step.BYTES);
        int code = aligned(journal + trial.writes().size() * Abi.JournalEntry.BYTES);
        int size = (int) FreeSpace.wholePages(code + trial.code().size());
        long start = space.take(Libc.PAGE_SIZE + size, near, patcher.reach()) + Libc.PAGE_SIZE;
        Patcher.Stubs stubs;
        try {
            stubs = patcher.assemble(file.detours(), numbers, bias, start + code, start + ENTRY);
        } catch (ArithmeticException e) {
            throw new SystemException("it has no free addresses within a jump of all of " + file.name(), e);
        }

        ByteBuffer bytes = RemoteMemory.wrap(new byte[size])
                .put(0, agent)
                .putLong(Abi.Agent.MAGIC, MAGIC)
                .putInt(Abi.Agent.SIZE, size)
                .putInt(Abi.Agent.SITES, sites)
                .putInt(Abi.Agent.PROBES, probes)
                .putInt(Abi.Agent.STEPS, steps)
                .putInt(Abi.Agent.JOURNAL, journal)
                .putInt(Abi.Agent.JOURNAL_COUNT, stubs.writes().size())
                .putLong(Abi.Agent.MIN_DURATION, plan.minDuration())
                .putInt(Abi.Agent.SENDS_EVENTS, plan.sendsEvents() ? 1 : 0)
                .putInt(Abi.Agent.SUMMARISES, plan.summarises() ? 1 : 0)
                .putInt(Abi.Agent.BY_THREAD, plan.grouping() == Request.Grouping.BY_THREAD ? 1 : 0)
                .putInt(Abi.Agent.NESTS, plan.nests() ? 1 : 0)
                .put(code, stubs.code().toByteArray());
        writeSites(file, bias, bytes, sites, probes);
        plan.probes().routines().writeTo(bytes.slice(steps, journal - steps).order(bytes.order()), 0);
        Journal.write(stubs.writes(), bytes, journal);
        return new AgentImage(file, bias, start, bytes, stubs);
    }

    private static int aligned(int offset) {
        return (offset + ALIGNMENT - 1) & -ALIGNMENT;
    }

    private static byte[] agent() {
        try (InputStream in = requireNonNull(AgentImage.class.getResourceAsStream("agent.bin"))) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void writeSites(PatchedFile file, long bias, ByteBuffer bytes, int sites, int probes) {
        int at = sites;
        int count = 0;
        for (Map.Entry<Long, Site> each : file.sites().entrySet()) {
            Site site = each.getValue();
            bytes.putLong(at + Abi.PatchSite.ADDRESS, each.getKey() + bias)
                    .putInt(at + Abi.PatchSite.FIRST_PROBE, count)
                    .putInt(at + Abi.PatchSite.PROBE_COUNT, site.probes().size())
                    .putInt(at + Abi.PatchSite.GUARD, site.guard())
                    .putShort(at + Abi.PatchSite.ROLE, (short) site.role())
                    .putShort(at + Abi.PatchSite.OPENS_CALLS, (short) (site.opensCalls() ? 1 : 0));
            at += Abi.PatchSite.BYTES;
            for (Probe probe : site.probes()) {
                writeProbe(probe, bytes, probes + count++ * Abi.PatchProbe.BYTES);
            }
        }
    }

    private static void writeProbe(Probe probe, ByteBuffer bytes, int at) {
        int flags = (probe.isOnce() ? Abi.PROBE_ONCE : 0)
                | (probe.isInlined() ? Abi.PROBE_INLINED : 0)
                | (probe.evaluation().filtersOnReturn() ? Abi.PROBE_QUIET : 0);
        bytes.putInt(at + Abi.PatchProbe.ID, probe.index())
                .putInt(at + Abi.PatchProbe.ON_ENTRY, probe.evaluation().onEntry())
                .putInt(at + Abi.PatchProbe.ON_RETURN, probe.evaluation().onReturn())
                .put(at + Abi.PatchProbe.TYPE, (byte) AreaLayout.typeOf(probe))
                .put(at + Abi.PatchProbe.FLAGS, (byte) flags);
    }

    long gate() {
        return start - Libc.PAGE_SIZE;
    }
}
