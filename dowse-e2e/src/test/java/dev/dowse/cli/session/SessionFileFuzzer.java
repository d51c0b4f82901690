package dev.dowse.cli.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.SessionParser;
import dev.dowse.cli.session.definition.SessionText;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What is accepted has to be written so that it is read again as the same. */
public final class SessionFileFuzzer implements Fuzzer {
    @Override
    public List<byte[]> seeds() {
        return Fuzzer.texts(
                """
                format 1
                session web # a comment
                output "/var/log/caf\u00e9 #1/\\"web\\""
                pid 4711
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
                    overwrite
                    event sched:sched_switch
                """, """
                format 2
                session agent
                output /var/lib/dowse
                pods
                namespace shop
                label app=web,zone in (a,b)
                prometheus [::1]:9464
                otlp "https://collector:4318/base"
                profile
                profile-frequency 19
                profile-rotate 90s
                profile-keep 36h
                profile-keep 512M
                """, "session a\r\noutput b\r\nsnapshot\r\ncgroup /c\r\nchannel d\r\n\tevent openat\r\n");
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        Definition session;
        try {
            session = SessionParser.load(Files.write(Path.of("session"), input), false);
        } catch (RequestException e) {
            return false;
        }
        assertThat(SessionParser.parse(SessionText.of(session))).isEqualTo(session);
        return true;
    }
}
