package dev.dowse.cli.session.definition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.cli.console.Folders;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionParserTest {
    /** Every later release has to read this. */
    private static final String FORMAT_1 = """
            format 1
            session web
            output "/var/log/caf\u00e9 #1/\\"web\\""
            pid 4711
            tid 4713
            follow
            comm "io worker"
            exclude-pid 9
            started

            channel slow
                buffer-size 8M
                rotate 100M
                keep 10
                context ppid
                event call:/usr/bin/app:handle if str(path) == "a #b"
                    name slow_request
                event %network
                    disabled

            channel last
                disabled
                overwrite
                event sched:sched_switch
            """;

    /** Every later release has to read this too. */
    private static final String FORMAT_2 = """
            format 2
            session agent
            output /var/lib/dowse/agent
            pods
            namespace shop
            namespace bank
            label app=web
            label zone in (a,b)
            prometheus 0.0.0.0:9464
            otlp https://collector:4318/base
            profile
            profile-frequency 19
            profile-rotate 90s
            profile-keep 36h
            profile-keep 512M
            started

            channel requests
                event requests
            """;

    @TempDir
    Path folder;

    private Definition load(byte[] bytes) throws IOException {
        return SessionParser.load(Files.write(folder.resolve("f"), bytes), false);
    }

    @Test
    void whatIsReadIsWrittenAgainAlike() {
        Definition session = SessionParser.parse(FORMAT_1);
        assertThat(session.output()).hasToString("/var/log/caf\u00e9 #1/\"web\"");
        assertThat(session.channels().getFirst().buffer()).isEqualTo(new Channel.Buffer(8 << 20, false, 100 << 20, 10));
        assertThat(session.channels().getFirst().rules())
                .extracting(Rule::isEnabled)
                .containsExactly(true, false);
        assertThat(SessionText.of(session)).isEqualTo(FORMAT_1);
    }

    @Test
    void anAgentIsWrittenAgainAlike() {
        Definition session = SessionParser.parse(FORMAT_2);
        assertThat(session.scope().target()).contains(new Target.Pods(Set.of("shop", "bank"), "app=web,zone in (a,b)"));
        assertThat(session.profile().flatMap(ContinuousProfile::storage))
                .contains(new ContinuousProfile.Storage(Duration.ofSeconds(90), Duration.ofHours(36), 512 << 20));
        assertThat(SessionText.of(session)).isEqualTo(FORMAT_2);
    }

    @ParameterizedTest
    @CsvSource({
        "2, process \"a b\";process c;pid 7",
        "2, unit web.service",
        "2, container web",
        "2, pod shop/cart-0",
        "2, pods",
        "2, machine;prometheus :9464;profile;profile-frequency 49;profile-keep none",
        "2, machine;profile;profile-frequency 49;profile-rotate 10m;profile-keep 7d;profile-keep 1572865B",
        "1, cgroup /web"
    })
    void aFileGetsTheOldestFormatThatHoldsIt(int format, String lines) {
        String text = ("session a;output /o;" + lines + ";").replace(';', '\n');
        assertThat(SessionText.of(SessionParser.parse(text))).isEqualTo("format " + format + "\n" + text);
    }

    /** A release has saved these files, and they are never changed. */
    @Test
    void theFilesOfAReleaseAreReadWhole() throws IOException {
        for (String name : List.of("dowse-0.1.0-channels.session", "dowse-0.1.0-snapshot.session")) {
            Path file = Path.of("src/test/resources/sessions", name);
            assertThat(SessionText.of(SessionParser.load(file, false)))
                    .isEqualTo(Files.readString(file).replaceFirst("#.*\n", ""));
        }
    }

    @Test
    void anEditorsHabitsChangeNothing() throws IOException {
        String edited = "\uFEFF# mine\r\n"
                + FORMAT_1.replace("    ", "\t").replace("\n", " # why\r\n").strip();
        for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)) {
            assertThat(load(edited.getBytes(charset))).isEqualTo(SessionParser.parse(FORMAT_1));
        }
    }

    @Test
    void relativePathsStartAtTheFile() throws IOException {
        Definition session = load("session a\noutput out\nchannel c\nevent call:./app:f".getBytes(UTF_8));
        assertThat(session.output()).isEqualTo(folder.resolve("out"));
        assertThat(session.channels().getFirst().rules().getFirst().event()).isEqualTo("call:" + folder + "/app:f");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            format 3;whatever                              | f:1: it has format 3
            output x                                       | f: it names no session
            session a;;evnt x                              | f:3: no line begins with 'evnt'
            session a;session b                            | f:2: 'session' is given twice
            session ../a                                   | f:1: '../a' cannot name a session
            session a;channel c;event u:a/\0:f             | f:3: it has a NUL character
            session a;pid 1 2                              | f:2: '1 2' is not a number
            session a;pid 1;machine                        | f:3: this is a second target
            session a;process a;unit b                     | f:3: this is a second target
            session a;unit a;label app=web                 | f:3: 'label' is a setting of 'pods'
            session a;pods;label app=web;label a b         | f:4: this is no selector
            session a;prometheus localhost;started         | f:2:
            session a;otlp ftp://collector;started         | f:2:
            session a;profile-keep 1G                      | f:2: 'profile-keep' is a setting of 'profile'
            session a;profile;profile-frequency 0          | f:3: the frequency is 0
            session a;profile;profile-rotate 5M            | f:3: '5M' is not a time
            session a;profile;profile-keep 10              | f:3: '10' is not a size
            session a;profile;profile-keep 1K              | f:3: the size to keep is 1024 bytes
            session a;profile;profile-keep 1d;profile-keep 512m | f:4: how much of the profile to keep is given twice
            session a;profile;profile-keep none            | f:2: a profile of which none is kept can only be exported
            session a;profile;channel profile              | f:3: the continuous profile has the name
            session a;started yes                          | f:2: 'started' takes no value
            session a;output "x                            | f:2: a double quote is never closed
            session a;event read                           | f:2: 'event' is out of place
            session a;trigger read                         | f:2: a trigger takes a snapshot
            session a;channel c;pid 1                      | f:3: 'pid' is out of place
            session a;channel c;name n                     | f:3: 'name' is out of place
            session a;channel c;channel c                  | f:3: there is a channel of this name
            session a;channel c;rotate big                 | f:3: 'big' is not a size
            session a;channel c;keep 3                     | f:3: a number of pieces to keep
            session a;channel c;event read;event call:libc | f:4: in the event 'call:libc'
            """)
    void aMistakeIsGivenWithItsLine(String lines, String message) {
        assertThatThrownBy(() -> load(lines.replace(';', '\n').getBytes(UTF_8)))
                .isInstanceOf(RequestException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource({"channel c, 'f:66: a session has at most 64'", "event u:a:f, 'f:1003: a channel has at most 1000'"})
    void tooManyAreRefusedAtTheFirstThatIsOver(String line, String message) {
        StringBuilder text = new StringBuilder("session a\nchannel first\n");
        for (int i = 0; i < 100_000; i++) {
            text.append(line).append(i).append('\n');
        }
        assertThatThrownBy(() -> load(text.toString().getBytes(UTF_8))).hasMessageContaining(message);
    }

    @Test
    void aTildeIsTheHomeFolder() {
        Definition read = SessionParser.parse("session s\noutput ~/traces\nchannel c\nevent call:~/bin/app:work\n");
        assertThat(read.output()).isEqualTo(Folders.home().resolve("traces"));
        assertThat(read.channels().getFirst().rules().getFirst().event())
                .isEqualTo("call:" + Folders.home() + "/bin/app:work");
    }
}
