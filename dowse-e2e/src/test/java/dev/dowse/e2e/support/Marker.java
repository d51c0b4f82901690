package dev.dowse.e2e.support;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A line of a fixture that ends in a comment such as {@code // line loop: total, req->len}. */
public record Marker(String name, String file, int line, List<String> expressions) {
    private static final Pattern COMMENT = Pattern.compile("// line (\\w+): ?(.*)");

    public static List<Marker> in(String source) {
        Path path = EndToEnd.FIXTURES.resolve("sources").resolve(source);
        List<String> lines = Job.read(path).lines().toList();
        List<Marker> markers = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            Matcher comment = COMMENT.matcher(lines.get(i));
            if (comment.find()) {
                List<String> expressions = comment.group(2).isEmpty()
                        ? List.of()
                        : List.of(comment.group(2).split(", ", -1));
                markers.add(new Marker(comment.group(1), path.getFileName().toString(), i + 1, expressions));
            }
        }
        return markers;
    }

    public static Marker named(String name, String source) {
        return in(source).stream()
                .filter(marker -> marker.name.equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** FILE:LINE, which is also the name of its events. */
    public String place() {
        return file + ":" + line;
    }

    /** A probe with the marker's expressions, for {@link EndToEnd#events}. */
    public String event() {
        return "uprobe:P:" + place() + "(" + String.join(", ", expressions) + ")";
    }
}
