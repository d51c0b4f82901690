package dev.dowse.decode.syscall;

import dev.dowse.event.stream.Label;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Says whether a syscall touches one of some absolute paths, or anything below them, by name or by descriptor. */
public final class PathFilter {
    private static final int MOST_FOLDERS = 4096;
    private static final long FRESH_NANOS = 100_000_000;

    private final List<String> paths;
    private final UnaryOperator<String> resolving;

    /** The real paths of the folders that calls have named lately. One thread uses it. */
    private final Map<String, String> realFolders = new HashMap<>();

    private long resolvedSince = System.nanoTime();

    /** {@code resolving} follows the links in a folder's path. */
    public PathFilter(List<String> paths, UnaryOperator<String> resolving) {
        this.paths = paths;
        this.resolving = resolving;
    }

    public boolean accepts(Invocation call) {
        int directory = Descriptors.AT_FDCWD;
        for (Signature.Parameter parameter : call.signature().parameters()) {
            int value = (int) call.argument(parameter.index());
            if (parameter.type() == Descriptors.DIRFD) {
                directory = value;
            } else if (parameter.type() == Descriptors.FD && value >= 0 && matches(call.describe(value, false))) {
                return true;
            } else if (parameter.type() instanceof Strings text && text.isPath()) {
                if (matches(
                        call.argument(parameter.index()) == 0 ? "" : call.string(parameter.index()), directory, call)) {
                    return true;
                }
                directory = Descriptors.AT_FDCWD;
            }
        }
        return call.succeeded()
                && call.signature().result() instanceof Descriptors
                && matches(call.describe((int) call.result(), true));
    }

    private boolean matches(@Nullable String path, int directory, Invocation call) {
        if (path == null) {
            return false;
        }
        Label base = path.startsWith("/") ? new Label("") : call.describe(directory, false);
        return base != null && (matches(normalise(base + "/" + path)) || matches(throughLinks(base + "/" + path)));
    }

    private String throughLinks(String path) {
        if (realFolders.size() >= MOST_FOLDERS || System.nanoTime() - resolvedSince >= FRESH_NANOS) {
            realFolders.clear();
            resolvedSince = System.nanoTime();
        }
        int name = path.lastIndexOf('/');
        return normalise(realFolders.computeIfAbsent(path.substring(0, name + 1), resolving) + path.substring(name));
    }

    private boolean matches(@Nullable Label description) {
        return description != null && matches(description.text().replace(" (deleted)", ""));
    }

    private boolean matches(String path) {
        return paths.stream()
                .anyMatch(
                        wanted -> path.equals(wanted) || path.startsWith(wanted.endsWith("/") ? wanted : wanted + "/"));
    }

    private static String normalise(String path) {
        Deque<String> parts = new ArrayDeque<>();
        for (String part : path.split("/", -1)) {
            if (part.equals("..")) {
                parts.pollLast();
            } else if (!part.isEmpty() && !part.equals(".")) {
                parts.add(part);
            }
        }
        return "/" + String.join("/", parts);
    }
}
