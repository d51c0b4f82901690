package dev.dowse.capture.sources;

import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.sys.BpfLink;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.KernelSite;
import dev.dowse.plan.Probes;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Tracepoints and kprobes, each through a perf event of its own. */
public final class KernelProbeSource implements Source {
    /** The kernel removes these probes one at a time, and waits for RCU after each. */
    private static final int REMOVED_A_SECOND = 20;

    private static final int SLOW_SECONDS = 5;

    private final Probes probes;
    private final SyscallTracepoints ofSyscalls;
    private final List<KernelSite> sites;
    private final Map<KernelSite, BpfLink> returns = new LinkedHashMap<>();

    public KernelProbeSource(Probes probes, Consumer<String> warnings) {
        this.probes = probes;
        this.ofSyscalls = new SyscallTracepoints(probes.inKernel());
        this.sites = probes.inKernel().stream()
                .filter(site -> !ofSyscalls.serves(site))
                .toList();
        if (sites.size() >= SLOW_SECONDS * REMOVED_A_SECOND) {
            warnings.accept("warning: the kernel removes its probes one by one, so detaching " + sites.size()
                    + " of them will take about " + sites.size() / REMOVED_A_SECOND + " s; name fewer");
        }
    }

    private static String programOf(KernelSite site) {
        return site.kind() == EventSpec.Probe.Kind.TRACEPOINT ? "kernel_tracepoint" : "kernel_function";
    }

    private Stream<String> programs() {
        return sites.stream().map(KernelProbeSource::programOf).distinct();
    }

    @Override
    public void prepare(BpfObject object) {
        programs().forEach(object::enable);
        ofSyscalls.prepare(object);
    }

    @Override
    public void attach(BpfPrograms bpf) {
        programs().forEach(name -> bpf.skips().watch(bpf.program(name), Skipped.KERNEL_PROBES));
        ofSyscalls.attach(bpf);
        List<String> refused = new ArrayList<>();
        String reason = "";
        for (KernelSite site : sites) {
            try {
                boolean onReturn = site.kind() == EventSpec.Probe.Kind.KRETPROBE;
                Descriptor event = site.kind() == EventSpec.Probe.Kind.TRACEPOINT
                        ? PerfEvents.tracepoint(site.tracepoint())
                        : PerfEvents.kprobe(site.name(), onReturn);
                BpfLink link = bpf.own(bpf.program(programOf(site)).attach(event, site.index()));
                if (onReturn) {
                    returns.put(site, link);
                }
            } catch (SystemException e) {
                if (e.errno() == Errno.EMFILE) {
                    throw new RequestException(
                            sites.size()
                                    + " probes in the kernel need more descriptors than the limit allows; name fewer, or raise 'ulimit -n'",
                            e);
                }
                refused.add(site.label());
                reason = e.errno() == Errno.EADDRNOTAVAIL
                        ? "several functions have that name"
                        : Errno.describe(e.errno());
            }
        }
        if (!refused.isEmpty()) {
            String message = "the kernel refuses to probe " + refused.getLast()
                    + (refused.size() > 1 ? " and " + (refused.size() - 1) + " more" : "") + " (" + reason + ")";
            if (refused.size() == sites.size()
                    && ofSyscalls.isEmpty()
                    && !probes.areInUserCode()
                    && probes.patched().isEmpty()) {
                throw new RequestException(message + "; try a caller of it, or another tracepoint");
            }
            bpf.notice(message + "; going on without");
        }
    }

    @Override
    public void finish(BpfPrograms bpf) {
        returns.forEach((site, link) -> {
            long missed = link.missedKprobes();
            if (missed > 0) {
                bpf.gap("the kernel had no room for " + missed + " returns of " + site.name()
                        + ", here or in other processes");
            }
        });
    }
}
