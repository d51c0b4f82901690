package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The checkout's manual, whose commands and snippets are tested, and what has been built there. */
public final class Manual {
    public static final Path CHECKOUT = Path.of(System.getProperty("checkout"));

    private Manual() {}

    public static String page(String path) {
        return Job.read(CHECKOUT.resolve(path));
    }

    /** The one file of the build's that matches a glob. */
    public static Path built(String folder, String glob) throws IOException {
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(CHECKOUT.resolve(folder), glob)) {
            files.forEach(found::add);
        }
        assertThat(found)
                .as("%s in %s; scripts/test-packages builds it", glob, folder)
                .hasSize(1);
        return found.getFirst();
    }

    /** The first group of each match in a page. There has to be one. */
    public static List<String> find(String path, String pattern) {
        List<String> found = Pattern.compile(pattern)
                .matcher(page(path))
                .results()
                .map(match -> match.group(1))
                .toList();
        assertThat(found).as("%s in %s", pattern, path).isNotEmpty();
        return found;
    }
}
