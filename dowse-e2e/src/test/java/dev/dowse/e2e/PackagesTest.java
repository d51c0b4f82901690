package dev.dowse.e2e;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Runner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What scripts/package makes, away from the checkout. scripts/test-install tries it on a bare Debian. */
@Tag(Runner.PACKAGED)
class PackagesTest extends EndToEnd {
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    private static final int TWO_SCREENS = 100;

    private static Path top = Path.of("");

    @BeforeAll
    static void unpack(@TempDir Path temporary) throws Exception {
        Path archive = Manual.built("target/packages", "dowse-*-linux-x86_64.tar.gz");
        Path odd = Files.createDirectory(temporary.resolve("a földer's name"));
        String script = "tar -xzf \"$0\" && chmod a+rx . ..";
        assertThat(new ProcessBuilder("sh", "-c", script, archive.toString())
                        .directory(odd.toFile())
                        .inheritIO()
                        .start()
                        .waitFor())
                .isZero();
        top = odd.resolve(archive.getFileName().toString().replace(".tar.gz", ""));
        assertThat(odd.toFile().list()).hasSize(1);
        assertThat(Files.size(archive)).isLessThan(60_000_000);
    }

    private static Path launcher() {
        return top.resolve("bin/dowse");
    }

    private static List<Object> with(String capabilities, Object... arguments) {
        return List.of(
                AS_NOBODY,
                "--inh-caps=" + capabilities,
                "--ambient-caps=" + capabilities,
                launcher(),
                List.of(arguments));
    }

    @Test
    void theReadmesFirstCommandRunsReadOnlyThroughALinkWithNoEnvironment() throws Exception {
        Files.createSymbolicLink(folder.resolve("dowse"), launcher());
        String command = Manual.find("README.md", "(?m)^    (\\./dowse .*)").getFirst();
        Job run = start(
                "unshare", "--mount", "sh", "-c", "mount --bind -o ro \"$0\" \"$0\" && exec env -i " + command, top);
        assertThat(Job.asIfQuick(run.succeeds().err()))
                .containsPattern("libc:malloc\\((size|bytes): \\d+\\) = 0x")
                .contains("openat(dfd: CWD, filename: \"/\"")
                .endsWith(" 0 lost\n");
    }

    @Test
    void itUsesItsOwnJvmCacheAndLibraries() throws Exception {
        String maps = start(
                        launcher(),
                        "trace",
                        "-e",
                        "call:libc:malloc",
                        "-o",
                        "/dev/null",
                        "sh",
                        "-c",
                        "cat /proc/$PPID/maps")
                .succeeds()
                .out();
        List<String> files = maps.lines()
                .filter(line -> line.contains(" r-x") || line.endsWith(".aot"))
                .filter(line -> line.contains(" /") && !line.contains("/memfd:"))
                .map(line -> line.substring(line.indexOf(" /") + 1).replace(top + "/", ""))
                .distinct()
                .toList();
        assertThat(files)
                .contains(
                        "lib/dowse.aot",
                        "runtime/lib/server/libjvm.so",
                        "runtime/lib/libbpf.so.1",
                        "lib/elfutils/libdw.so.1")
                .allMatch(file -> file.matches("[^/].*|.*/(ld-linux|lib(c|m|dl|rt|pthread|stdc\\+\\+|gcc_s)\\.so).*"));
        assertThat(top.resolve("share/doc/dowse/licences").toFile().list())
                .contains("libbpf1.txt", "GPL-3")
                .anyMatch(name -> name.startsWith("elfutils-"));
    }

    @Test
    void doctorNamesTheCapabilitiesThatAreMissing() throws Exception {
        Job lacking = start(with("+bpf", "doctor"));
        assertThat(lacking.status()).isEqualTo(125);
        assertThat(lacking.out()).containsPattern("MISSING +privileges +lacks CAP_PERFMON;");
        assertThat(start(with("+bpf,+perfmon,+syslog", "doctor")).out()).doesNotContain("CAP_SYSLOG");
    }

    @Test
    void anotherUsersProcessTakesOneMoreCapability() throws Exception {
        Job target = start("sh", "-c", "echo ready; read -r _; echo done").ready(1);
        List<Object> probe = List.of("trace", "-p", target.pid(), "-e", "call:libc:write");
        Job refused = start(with("+bpf,+perfmon", probe));
        assertThat(refused.status()).isEqualTo(125);
        assertThat(refused.err()).contains("takes CAP_SYS_PTRACE");
        Job allowed = start(with("+bpf,+perfmon,+sys_ptrace", "trace", "-p", target.pid(), "--stack", "-e", "write"))
                .tracing();
        target.go().succeeds();
        assertThat(allowed.succeeds().err()).contains("\"done\\n\"", "__libc_start_main");
    }

    @Test
    void capabilitiesOnTheLauncherReachDowseAndNotItsCommand() throws Exception {
        start("/sbin/setcap", "cap_bpf,cap_perfmon=p", launcher()).succeeds();
        try {
            Job run = start(AS_NOBODY, launcher(), "trace", "-e", "openat", "grep", "^Cap[PEA]", "/proc/self/status");
            assertThat(run.succeeds().err()).contains("\"/proc/self/status\"");
            assertThat(run.out().lines()).hasSize(3).allMatch(line -> line.matches("\\w+:\t0+"));
        } finally {
            start("/sbin/setcap", "-r", launcher()).succeeds();
        }
    }

    @Test
    void everyCommandHasAManPageAndShortHelpWithExamples() throws Exception {
        List<String> pages =
                List.of(requireNonNull(top.resolve("share/man/man1").toFile().list()));
        assertThat(pages).contains("dowse.1", "dowse-trace.1", "dowse-session-enable-event.1");
        for (String page : pages) {
            List<String> words = List.of(page.replace(".1", "").split("-", 3));
            Job help = start(launcher(), words.subList(1, words.size()), "--help");
            Job man = start("man", "--warnings", "--local-file", top.resolve("share/man/man1/" + page));
            assertThat(help.succeeds().out()).as(page).containsPattern("\nExamples?:\n");
            assertThat(help.out().lines()).as(page).hasSizeLessThanOrEqualTo(TWO_SCREENS);
            assertThat(man.succeeds().out()).contains("SYNOPSIS", "EXAMPLE", String.join(" ", words));
            assertThat(man.err()).isEmpty();
        }
    }

    @Test
    void bashCompletes() throws Exception {
        String script = """
                source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE=$*; COMP_POINT=${#COMP_LINE}
                _complete_dowse 2>/dev/null; echo "${COMPREPLY[*]}"
                """;
        List<Object> bash =
                List.of("bash", "-c", script, top.resolve("share/bash-completion/completions/dowse"), "dowse");
        assertThat(start(bash, "trace", "--kernel-s").succeeds().out()).isEqualTo("--kernel-stack\n");
        assertThat(start(bash, "session", "enable-e").succeeds().out()).isEqualTo("enable-event\n");
    }

    @Test
    void zshCompletes() throws Exception {
        Files.writeString(
                folder.resolve(".zshrc"),
                "fpath=($FOLDER $fpath); autoload compinit; compinit -uD; dowse() { echo ran:$*:; }\n");
        environment.put("FOLDER", top.resolve("share/zsh/vendor-completions").toString());
        environment.put("ZDOTDIR", folder.toString());
        String script =
                "zmodload zsh/zpty; zpty shell zsh -di; for line; zpty -w shell $line; zpty -w shell exit; zpty -r shell; :";
        Job zsh = start(
                "zsh", "-fc", script, "zsh", "dowse tra\t--kernel-s\t--retu\tsa\t", "dowse ses\tenable-e\t--sysc\t");
        assertThat(zsh.succeeds().out())
                .contains("ran:trace --kernel-stack --returns=safe:", "ran:session enable-event --syscall:");
    }

    @Test
    void theDebHasTheSameProgramAndLeavesTheLibrariesToDebian() throws Exception {
        Path deb = Manual.built("target/packages", "dowse_*_amd64.deb");
        assertThat(start("dpkg-deb", "--field", deb, "Depends").succeeds().out())
                .contains("libbpf1", "libdw1");
        start("dpkg-deb", "--extract", deb, "root").succeeds();
        assertThat(start("root/usr/bin/dowse", "trace", "-e", "none", "sh", "-c", "cat /proc/$PPID/maps")
                        .succeeds()
                        .out())
                .contains("/root/usr/lib/dowse/lib/dowse.aot", "/usr/lib/x86_64-linux-gnu/libbpf.so");
        assertThat(start("find", "root/usr/share", "-type", "f").succeeds().out())
                .contains(
                        "man1/dowse-trace.1.gz",
                        "completions/dowse",
                        "completions/_dowse",
                        "dowse/copyright",
                        "examples/dowse-session@.service");
    }
}
