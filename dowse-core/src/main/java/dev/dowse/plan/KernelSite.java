package dev.dowse.plan;

import dev.dowse.request.EventSpec;
import java.util.List;

/**
 * One hook in the kernel, and the probes that it runs.
 *
 * @param index its place after the breakpoints in the BPF programs' list of sites
 * @param tracepoint the tracepoint's id, if the hook is a tracepoint
 * @param awaitedTexts a bit for each word of its record that points to a text for which its probes may wait
 * @param resumes whether the probes that have waited run here
 */
public record KernelSite(
        int index,
        EventSpec.Probe.Kind kind,
        String object,
        String name,
        long tracepoint,
        List<Probe> probes,
        int awaitedTexts,
        boolean resumes) {
    public String label() {
        return kind == EventSpec.Probe.Kind.TRACEPOINT ? object + ":" + name : name;
    }
}
