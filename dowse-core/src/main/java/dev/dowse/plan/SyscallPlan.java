package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.PathFilter;
import dev.dowse.event.stream.Label;
import dev.dowse.language.expr.Routines;
import dev.dowse.linux.sys.PathBytes;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.Selection;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The part of a plan that the source of syscalls needs.
 *
 * @param ids the ids of the chosen syscalls
 * @param filters the filters, by id, of the syscalls that are taken only under a condition
 * @param takesFilters whether there is room for filters. The syscalls that are added to a trace share their hooks, so theirs may come later.
 * @param errors the errors to keep; empty to keep every call
 * @param findsBlocked whether to look for the syscalls that are under way as tracing begins
 * @param findsLeaks whether the syscalls are paired in the kernel, and not sent
 * @param routines where the filters are stored, after those of the probes
 */
public record SyscallPlan(
        BitSet ids,
        Map<Integer, SyscallFilter> filters,
        boolean takesFilters,
        BitSet errors,
        Optional<PathFilter> paths,
        int stringLimit,
        boolean findsBlocked,
        boolean findsLeaks,
        Routines routines) {
    static SyscallPlan of(
            Request request,
            Scope scope,
            BitSet ids,
            Map<Integer, SyscallFilter> filters,
            boolean isAddition,
            Routines routines) {
        return new SyscallPlan(
                ids,
                filters,
                !filters.isEmpty() || (isAddition && !ids.isEmpty()),
                SyscallChoice.errors(request),
                pathFilter(request.selection().paths()),
                request.tuning().stringLimit(),
                findsBlocked(request.selection(), scope),
                request.mode() instanceof Mode.Leaks,
                routines);
    }

    public boolean isEmpty() {
        return ids.isEmpty();
    }

    /** Across a whole machine the search would list every idle thread, and sampling has not admitted such calls. */
    private static boolean findsBlocked(Selection selection, Scope scope) {
        boolean isRunning = !scope.isMarked() || scope.launch().isEmpty();
        boolean isWide = scope.kind() == Abi.SCOPE_MACHINE || scope.kind() == Abi.SCOPE_CPUS;
        return isRunning && !isWide && selection.syscallPeriod().isZero() && !selection.staysInside();
    }

    /** Builds the filter, which matches each path both as it was typed and as descriptors will show it. */
    private static Optional<PathFilter> pathFilter(List<Path> paths) {
        Set<String> wanted = new LinkedHashSet<>();
        for (Path path : paths) {
            wanted.add(asShown(path.toAbsolutePath().normalize()));
            wanted.add(asShown(TargetFiles.realPath(path)));
        }
        return wanted.isEmpty()
                ? Optional.empty()
                : Optional.of(new PathFilter(List.copyOf(wanted), SyscallPlan::realFolder));
    }

    private static String asShown(Path path) {
        byte[] bytes = PathBytes.of(path);
        return Label.ofBytes(bytes, 0, bytes.length).text();
    }

    /**
     * Resolves a folder's links. Those in /proc and /dev are left, as they lead elsewhere for dowse than for the
     * target.
     */
    private static String realFolder(String folder) {
        try {
            return folder.matches("(?s)/+(proc|dev)/.*") ? folder : asShown(TargetFiles.realPath(Path.of(folder)));
        } catch (InvalidPathException e) {
            return folder;
        }
    }
}
