package dev.dowse.plan;

import dev.dowse.arch.Detour;
import dev.dowse.binary.elf.FileId;
import java.util.List;
import java.util.NavigableMap;

/**
 * The patches to put in one file's code, in each of the target's processes.
 *
 * @param sites by their addresses in the file; there is at least one
 */
public record PatchedFile(String name, FileId id, NavigableMap<Long, Site> sites, List<Detour> detours) {
    public List<Probe> probes() {
        return sites.values().stream().flatMap(site -> site.probes().stream()).toList();
    }
}
