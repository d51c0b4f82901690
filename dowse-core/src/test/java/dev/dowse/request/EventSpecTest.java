package dev.dowse.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.request.EventSpec.Probe;
import dev.dowse.request.EventSpec.Syscalls;
import java.util.List;
import java.util.Optional;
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
                                List.of(new Probe.Argument("size", "arg0"), new Probe.Argument("arg1", "arg1")),
                                false,
                                Optional.empty()),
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
                        new Probe(
                                Probe.Kind.UPROBE,
                                "./a:b,c (1)",
                                "Cache::operator()",
                                List.of(),
                                true,
                                Optional.empty()),
                        new Probe(Probe.Kind.URETPROBE, "./my app", "ns::f", List.of(), true, Optional.empty()));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "uprobe:./a:cache.c:120(key, n=a == b) | ./a | cache.c:120 | key;n | ",
                "uprobe:./a@src/cache.c:120 if x ? 1 : 0 | ./a | src/cache.c:120 | | x ? 1 : 0",
                "call:./a:main.(*T).Get(t.n)if c == ',' | ./a | main.(*T).Get | t.n | c == ','",
                "call:libc:memcpy@GLIBC_2.2.5(a >= 1, str(p, 2)) | libc | memcpy@GLIBC_2.2.5 | a >= 1;str(p, 2) | ",
                "usdt:python3:python:line if str(arg0) == \"a,\\\"(b\" | python3 | python:line | | str(arg0) == \"a,\\\"(b\""
            })
    void aProbeHasAnObjectAPlaceValuesAndAFilter(
            String text, String object, String where, String values, String filter) {
        assertThat(EventSpec.parse(text + ",openat")).hasSize(2).first().isInstanceOfSatisfying(Probe.class, probe -> {
            assertThat(List.of(probe.object(), probe.where())).containsExactly(object, where);
            assertThat(probe.arguments())
                    .extracting(Probe.Argument::name)
                    .containsExactly(values == null ? new String[0] : values.split(";", -1));
            assertThat(probe.filter()).isEqualTo(Optional.ofNullable(filter));
        });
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
                "call:libc:f when arg0 > 1 | a filter starts with 'if'",
                "!call:libc:f | only syscalls can be left out",
                "probe:libc:f | not a kind of event",
                "fault:huge | use major, minor or all",
                "status=failed | use failuresOnly()"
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
