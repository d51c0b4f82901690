package dev.dowse.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.request.EventSpec.Probe;
import dev.dowse.request.EventSpec.Syscalls;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EventSpecTest {
    @Test
    void aListMixesKinds() {
        assertThat(EventSpec.parse("trace=%file, !openat,call:libc:malloc(size=arg0, arg1),fault:major"))
                .containsExactly(
                        new Syscalls("%file", false),
                        new Syscalls("openat", true),
                        new Probe(
                                Probe.Kind.CALL,
                                "libc",
                                "malloc",
                                List.of(new Probe.Argument("size", "arg0"), new Probe.Argument("arg1", "arg1"))),
                        new EventSpec.Faults(true));
    }

    @Test
    void aLeadingNegationCoversTheList() {
        assertThat(EventSpec.parse("!read,write"))
                .containsExactly(new Syscalls("read", true), new Syscalls("write", true));
    }

    @Test
    void quotesProtectPunctuationAndScopesNeedNone() {
        assertThat(EventSpec.parse("u:\"./a:b,c (1)\":\"Cache::operator()\",ur:./my app:ns::f"))
                .containsExactly(
                        new Probe(Probe.Kind.UPROBE, "./a:b,c (1)", "Cache::operator()", List.of()),
                        new Probe(Probe.Kind.URETPROBE, "./my app", "ns::f", List.of()));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "call:malloc | needs an object and a place",
                "openat,,close | an item is empty",
                "call:libc:f(arg0 | never closed",
                "call:\"libc:f | never closed",
                "call:libc:f(a=arg0,a=arg1) | two values are named",
                "call:libc:f if arg0 > 1 | no 'if' filters",
                "!call:libc:f | only syscalls can be left out",
                "probe:libc:f | not a kind of event",
                "fault:huge | use major, minor or all",
                "status=failed | use --failure"
            })
    void aMistakeIsExplained(String text, String explanation) {
        assertThatThrownBy(() -> EventSpec.parse(text))
                .isInstanceOf(RequestException.class)
                .hasMessageContaining(text)
                .hasMessageContaining(explanation);
    }

    @Property(seed = "1", tries = 5000)
    void anyTextIsParsedOrRefusedByName(
            @ForAll @Chars({'u', 'a', ':', ',', '(', ')', '"', '!', '=', ' ', '/'}) String rest) {
        String text = "u:" + rest.substring(0, Math.min(rest.length(), 12));
        try {
            assertThat(EventSpec.parse(text)).isNotEmpty();
        } catch (RequestException e) {
            assertThat(e).hasMessageContaining(text);
        }
    }
}
