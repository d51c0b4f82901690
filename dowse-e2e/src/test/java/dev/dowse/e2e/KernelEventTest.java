package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tracepoints and kprobes have the target's scope, typed values and stacks. */
class KernelEventTest extends EndToEnd {
    private static final String LOOP = fixture("loop");

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void tracepointsHaveNumbersStringsArraysAndStacks() throws Exception {
        start(LOOP, -1, 20_000);
        Trace trace = trace(
                        "--stack",
                        "--kernel-stack",
                        "-e",
                        "raw_syscalls:sys_enter if id == 110",
                        "-e",
                        "tracepoint:sched:sched_process_e*",
                        "-e",
                        "syscalls:sys_enter_openat(flags, filename) if startswith(filename, \"/etc/ld.so.c\")",
                        LOOP,
                        5)
                .whole();
        JsonNode exec = trace.all("probe", "sched_process_exec").getFirst();
        assertThat(exec.get("object").asText()).isEqualTo("sched");
        assertThat(exec.at("/args/filename").asText()).isEqualTo(LOOP);
        assertThat(trace.countBy("pid", "probe"))
                .isEqualTo(Map.of(exec.get("pid").asInt(), 8L));
        assertThat(trace.all("probe", "sched_process_exit"))
                .map(exit -> exit.at("/args/comm").asText())
                .containsExactly("loop");
        assertThat(trace.values("flags")).map(JsonNode::asInt).containsExactly(0x80000);
        assertThat(trace.all("probe", "sys_enter"))
                .hasSize(5)
                .allMatch(call -> call.at("/args/args").size() == 6)
                .allMatch(call -> Stack.of(call).outline().equals("main _start"))
                .allMatch(call -> Stack.of(call, "kernel_stack").functions().contains("do_syscall_64"));
    }

    @Test
    void anAddressIsShownWholeAndFiltersCanIndexIt() throws Exception {
        String connect = "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1]);"
                + " socket.create_connection(s.getsockname())";
        Job job = dowse(
                        "-o",
                        "trace.json",
                        "-e",
                        "sock:inet_sock_set_state if newstate == 2 && daddr[0] == 127",
                        "/usr/bin/python3",
                        "-c",
                        connect)
                .succeeds();
        assertThat(Trace.of(Job.read(folder.resolve("trace.json"))).whole().all("probe"))
                .singleElement()
                .satisfies(event -> {
                    assertThat(event.at("/args/dport").asText())
                            .isEqualTo(job.out().strip());
                    assertThat(event.at("/args/daddr_v6").toString())
                            .isEqualTo("[0,0,0,0,0,0,0,0,0,0,255,255,127,0,0,1]");
                });
    }

    @Test
    void noMountIsMade() throws Exception {
        Job target = start(fixture("workers"), "once", 1, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "sched:sched_process_exit");
        assertThat(tracer.proc("mounts").lines().filter(line -> line.contains("tracefs")))
                .containsExactlyElementsOf(Files.readAllLines(Path.of("/proc/self/mounts")).stream()
                        .filter(line -> line.contains("tracefs"))
                        .toList());
        target.go().succeeds();
        assertThat(tracer.succeeds().trace().whole().all("probe")).isNotEmpty();
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    @Tag(Runner.QUICK)
    void kprobesHaveTypedArgumentsOrAreRefusedByName() throws Exception {
        Files.writeString(folder.resolve("seven"), "1234567");
        List<String> options = List.of(
                "-e",
                "kprobe:vfs_read(count, size=file->f_inode->i_size) if str(file->f_path.dentry->d_name.name) == \"seven\"",
                "-e",
                "kretprobe:vfs_read if ret == 7",
                "-e",
                "kprobe:do_exit",
                "dd",
                "if=seven",
                "of=/dev/null",
                "bs=100",
                "count=1");
        if (!Files.exists(Path.of("/sys/bus/event_source/devices/kprobe"))) {
            assertThat(System.getenv("DOWSE_GUEST")).isNull();
            Job refused = dowse(options);
            assertThat(refused.status()).isEqualTo(2);
            assertThat(refused.err()).hasLineCount(1).contains("this kernel has no kprobes");
            return;
        }
        Trace trace = trace(options).whole();
        assertThat(trace.all("probe"))
                .map(probe -> probe.get("name").asText() + probe.get("args"))
                .containsExactly("vfs_read{\"count\":100,\"size\":7}", "do_exit{\"code\":0}");
        assertThat(trace.all("return", "vfs_read"))
                .map(read -> read.get("ret").asInt())
                .containsExactly(7);
        assertThat(start(DOWSE, "list", "kprobe:vfs_read").succeeds().out())
                .isEqualTo(
                        "kprobe:vfs_read  ssize_t vfs_read(struct file *file, char *buf, size_t count, loff_t *pos)\n");
    }

    @Test
    @Tag(Runner.MACHINE_WIDE)
    void theWholeMachineIncludesTheIdleTask() throws Exception {
        Trace trace = trace("-a", "-s", "--by", "pid", "-e", "sched:sched_switch", "sleep", "1");
        assertThat(trace.all("summary"))
                .map(row -> row.get("comm").asText())
                .contains("sleep")
                .anyMatch(name -> name.startsWith("swapper/"));
    }
}
