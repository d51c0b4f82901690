package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the files that a target maps cost it and dowse: space, mounts, descriptors and memory. */
class FileUseTest extends EndToEnd {
    private static final String PROGRAM = fixture("stacks/gcc-O2/prog");
    private static final List<String> STACKS = List.of("--stack", "-e", "getppid");
    private static final String IN_THREAD = "leaf in_thread";
    private static final long GIGABYTE = 1L << 30;

    /** Runs a script under dowse, after another in the same private mount namespace. */
    private Job traced(String before, List<String> options, String script) throws IOException {
        String line = before + "; exec \"$@\"";
        return start(
                        List.of("unshare", "--mount", "sh", "-ec", line, "sh"),
                        List.of(DOWSE, "trace", "-o", "trace.json", options),
                        List.of("--", "sh", "-ec", script, PROGRAM))
                .succeeds();
    }

    private List<String> outlines() {
        return Stack.of(Trace.of(Job.read(folder.resolve("trace.json"))).whole().all("syscall")).stream()
                .map(Stack::outline)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--stack", "-Fall"})
    void aDeletedProgramGivesItsSpaceBackAndItsFileSystemCanBeUnmounted(String option) throws Exception {
        String script = """
                for i in $(seq 30); do cp /bin/bash small/$i; small/$i -c 'sleep 0.02; :'; rm small/$i; done
                cp /bin/bash small/last; small/last -c 'sleep 0.5; :'; sleep 0.5
                umount small
                """;
        traced("mkdir small; mount -t tmpfs -o size=16m tmpfs small", List.of(option, "-e", "getppid"), script);
    }

    @Test
    void framesKeepTheirNamesWhenTheProcessItsFileAndItsMountHaveGone() throws Exception {
        // Nobody reads the output until then, and the first program's events are more than a pipe holds.
        String script = """
                dd if=/dev/zero of=/dev/null bs=1 count=2000 status=none
                cp $0 small/prog; small/prog waiting thread; rm small/prog; umount small; echo gone
                """;
        Job tracer = start(
                List.of("unshare", "--mount", "sh", "-ec"),
                """
                mkdir small; mount -t tmpfs tmpfs small; mkfifo pipe
                (exec <pipe; until [ -e read ]; do sleep 0.05; done; cat >trace.json) &
                "$@"; wait
                """,
                List.of("sh", DOWSE, "trace", "--format", "json", "-o", "pipe", "--stack", "-e", "getppid,write"),
                List.of("--", "sh", "-ec", script, PROGRAM));
        tracer.ready(1);
        Thread.sleep(500);
        tracer.go().until("unmounted it", () -> tracer.out().contains("gone"));
        Files.createFile(folder.resolve("read"));
        tracer.succeeds();
        assertThat(outlines()).contains(IN_THREAD);
    }

    @Test
    void moreProgramsThanDescriptors() throws Exception {
        String script = "for i in $(seq 400); do cp $0 $i; ./$i thread; done";
        traced("ulimit -n 256", STACKS, script);
        assertThat(outlines()).filteredOn(IN_THREAD::equals).hasSize(400);
    }

    /** Moves a section to the end of its file, and gives it a size, which a hole or blocks of zeros fill. */
    private void enlarge(Path file, String section, long size, boolean isSparse) throws IOException {
        Matcher row = Pattern.compile("\\[ *(\\d+)] " + Pattern.quote(section) + " ")
                .matcher(start("readelf", "-SW", file).succeeds().out());
        assertThat(row.find()).isTrue();
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        int entry = (int) bytes.getLong(40) + 64 * Integer.parseInt(row.group(1));
        ByteBuffer content = bytes.slice((int) bytes.getLong(entry + 24), (int) bytes.getLong(entry + 32));
        long offset = 1 << 20;
        bytes.putLong(entry + 24, offset).putLong(entry + 32, size);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.write(bytes, 0);
            channel.write(content, offset);
        }
        start(isSparse ? List.of("truncate", "-s") : List.of("fallocate", "-l"), offset + size, file)
                .succeeds();
    }

    /** With the heap that a cgroup's limit of 640 MB would give it. */
    private Job withLittleMemory(Object... arguments) throws IOException {
        environment.put("DOWSE_JVM_OPTION", "-Xmx160m");
        return start("/usr/bin/time", "-o", "kilobytes", "-f", "%M", "-q", DOWSE, List.of(arguments));
    }

    private void tookLittleMemory() {
        assertThat(Long.parseLong(Job.read(folder.resolve("kilobytes")).strip()))
                .isLessThan(300_000);
    }

    @ParameterizedTest
    @CsvSource({
        "prog, .debug_info, true, over 50 times what the file holds, true",
        "prog, .debug_info, false, a larger heap allows more, true",
        "prog, .symtab, true, over 50 times what the file holds, false",
        "prog, .shstrtab, true, larger tables of sections, false",
        "prog.debug, .debug_line, true, over 50 times what the file holds, true",
        "prog.debug, .strtab, true, over 50 times what the file holds, true"
    })
    void aHugeSectionIsNotReadForStacks(String file, String section, boolean isSparse, String why, boolean hasNames)
            throws Exception {
        ownCopy(PROGRAM);
        if (file.endsWith(".debug")) {
            start(
                            "sh",
                            "-ec",
                            "objcopy --only-keep-debug prog prog.debug; strip prog; objcopy --add-gnu-debuglink=prog.debug prog")
                    .succeeds();
        }
        enlarge(folder.resolve(file), section, isSparse ? GIGABYTE : GIGABYTE / 3, isSparse);
        Job tracer = withLittleMemory("trace", "-o", "trace.json", STACKS, "./prog", "thread")
                .succeeds();
        tookLittleMemory();
        assertThat(tracer.err() + Job.read(folder.resolve("trace.json"))).contains(why);
        assertThat(outlines().getFirst().equals(IN_THREAD))
                .as(outlines().toString())
                .isEqualTo(hasNames);
    }

    @ParameterizedTest
    @ValueSource(strings = {"list ./prog", "trace -e call:./prog:leaf ./prog thread"})
    void norForProbes(String command) throws Exception {
        enlarge(Path.of(ownCopy(PROGRAM)), ".symtab", GIGABYTE, true);
        Job tracer = withLittleMemory(List.of(command.split(" ", -1)));
        assertThat(tracer.status()).isEqualTo(2);
        assertThat(tracer.err()).hasLineCount(1).contains("prog: it would take 1024 MB of memory");
        tookLittleMemory();
    }
}
