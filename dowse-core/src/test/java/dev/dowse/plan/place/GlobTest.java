package dev.dowse.plan.place;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.StringLength;

class GlobTest {
    @Provide
    Arbitrary<String> globs() {
        return Arbitraries.of("a", "b", "*", "?", "[ab]", "[!a]", "[b-c]")
                .list()
                .ofMaxSize(5)
                .map(parts -> String.join("", parts));
    }

    @Property(seed = "1", tries = 5000)
    void agreesWithTheJdk(
            @ForAll("globs") String glob, @ForAll @CharRange(from = 'a', to = 'c') @StringLength(max = 5) String name) {
        assertThat(Glob.matcher(glob).test(name))
                .isEqualTo(
                        FileSystems.getDefault().getPathMatcher("glob:" + glob).matches(Path.of(name)));
    }
}
