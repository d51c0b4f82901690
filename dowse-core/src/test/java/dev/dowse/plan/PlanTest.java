package dev.dowse.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.linux.proc.Task;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plans are made without privileges, here against the machine's own C library. */
class PlanTest {
    private static Plan plan(String events) {
        return plan(Request.builder().event(events));
    }

    private static Plan plan(Request.Builder request) {
        Plan.Launch launch = new Plan.Launch(Task.self().id(), Path.of("/bin/ls"));
        return Plan.of(request.build(), Scope.of(request.build(), Optional.of(launch)));
    }

    private static List<String> syscalls(String events) {
        BitSet ids = plan(events).syscalls().ids();
        return SyscallTable.get().entries().stream()
                .filter(entry -> entry.id() < Abi.COMPAT_BASE && ids.get(entry.id()))
                .map(SyscallTable.Entry::name)
                .toList();
    }

    @Test
    void syscallsByGlobRegexClassAndNegation() {
        assertThat(syscalls("dup*")).containsExactly("dup", "dup2", "dup3");
        assertThat(syscalls("/^[gs]etuid$,?nothing,39")).containsExactly("getpid", "getuid", "setuid");
        assertThat(syscalls("%file,!openat"))
                .contains("open", "execve", "statx")
                .doesNotContain("openat", "read", "fstat");
        assertThat(syscalls("desc")).contains("read", "poll", "pipe2", "socket").doesNotContain("getpid");
        assertThat(syscalls("!futex")).contains("read").doesNotContain("futex", "uretprobe");
        assertThat(syscalls("none")).isEmpty();
    }

    @Test
    void aNameAlsoChoosesIts32BitCall() {
        assertThat(plan("getpid").syscalls().ids().stream()).containsExactly(39, Abi.COMPAT_BASE + 20);
    }

    @Test
    void manyEntriesMoveUnlessTheyAreToStay() {
        assertThat(plan("uprobe:libc:*").probes().sites().stream().filter(site -> site.moved() > 0))
                .hasSizeGreaterThan(200);
        assertThat(plan(Request.builder().event("uprobe:libc:*").exactSites())
                        .probes()
                        .sites())
                .allMatch(site -> site.moved() == 0);
    }

    @Test
    void aliasesAreOneProbeUnderThePlainestName() {
        assertThat(plan("uprobe:libc:*malloc").probes().all())
                .extracting(probe -> probe.name().text())
                .containsOnlyOnce("malloc")
                .doesNotContain("__libc_malloc");
        assertThat(plan("uprobe:libc:fopen,uprobe:libc:_IO_fopen").probes().all())
                .hasSameSizeAs(plan("uprobe:libc:fopen").probes().all());
    }

    @Test
    void probesAreBoundToTheCommandUnlessChildrenAreFollowed() {
        assertThat(plan("call:libc:malloc").probes().files()).singleElement().satisfies(file -> {
            assertThat(file.pid()).isEqualTo(Task.self().id());
            assertThat(file.pauses())
                    .extracting(PauseSite::cause)
                    .contains(Abi.UNBOUND_BEFORE_EXEC, Abi.UNBOUND_BEFORE_EXIT);
        });
        Request.Builder following = Request.builder().event("call:libc:malloc").children(Request.Children.EVERYTHING);
        assertThat(plan(following).probes().files()).extracting(ProbedFile::pid).containsExactly(ProbedFile.EVERYONE);
    }

    @ParameterizedTest
    @CsvSource({"_setjmp, returns twice", "vfork, returns twice", "dlsym, reads its return address"})
    void theTrampolineIsRefusedWhereItWouldDoHarm(String function, String reason) {
        Request.Builder request = Request.builder().event("call:libc:" + function);
        assertThat(plan(request).probes().sites()).anyMatch(site -> site.role() == Abi.ROLE_EXIT);
        assertThatThrownBy(() -> plan(request.returns(Request.Returns.TRAMPOLINE)))
                .isInstanceOf(RequestException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aDamagedFileIsRefusedWhereverItIsCut(@TempDir Path folder) throws IOException {
        byte[] whole = Files.readAllBytes(Path.of("/bin/ls"));
        for (int size = 0; size < whole.length; size = size * 3 / 2 + 1) {
            Path cut = Files.write(folder.resolve("cut"), Arrays.copyOf(whole, size));
            assertThatThrownBy(() -> plan("uprobe:" + cut + ":*"))
                    .isInstanceOf(RequestException.class)
                    .hasMessageContaining(cut.toString());
        }
    }
}
