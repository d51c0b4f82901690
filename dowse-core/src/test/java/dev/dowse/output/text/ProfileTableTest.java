package dev.dowse.output.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.ThreadProfile.Row;
import dev.dowse.event.Wait;
import dev.dowse.request.Request.Grouping;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the text of a profile leads with, merges and sets aside. Each profile here is of one second. */
class ProfileTableTest {
    private static final long MILLI = 1_000_000;
    private static final String PARKED = "libc:pthread_cond_wait java:jdk.internal.misc.Unsafe.park "
            + "java:java.util.concurrent.locks.LockSupport.park ";
    private static final String POOL = " java:java.util.concurrent.ThreadPoolExecutor.runWorker libc:start_thread";
    private static final String FOR_TASK = PARKED + "java:java.util.concurrent.LinkedBlockingQueue.take "
            + "java:java.util.concurrent.ThreadPoolExecutor.getTask" + POOL;

    /** A frame is {@code [work]}, or {@code object:function}, with {@code @file#line} if it has a source. */
    private static Frame frame(String text) {
        if (text.startsWith("[")) {
            return new Frame(
                    0, Optional.of(text), Optional.empty(), 0, 0, Optional.empty(), OptionalInt.empty(), false);
        }
        String module = text.substring(0, text.indexOf(':'));
        String[] parts = text.substring(module.length() + 1).split("[@#]", -1);
        return new Frame(
                0,
                Optional.of(parts[0]),
                Optional.of(module.matches("java|python|node") ? "[" + module + "]" : "/lib/" + module + ".so"),
                0,
                0,
                parts.length > 1 ? Optional.of(parts[1]) : Optional.empty(),
                parts.length > 2 ? OptionalInt.of(Integer.parseInt(parts[2])) : OptionalInt.empty(),
                false);
    }

    private static Stack stack(String frames) {
        return new Stack(
                Arrays.stream(frames.split(" ", -1))
                        .map(ProfileTableTest::frame)
                        .toList(),
                Optional.empty(),
                List.of());
    }

    private static Row running(long millis, String frames) {
        return new Row(Activity.RUNNING, stack(frames), Wait.NONE, Optional.empty(), 1, millis * MILLI);
    }

    private static Row waiting(long millis, String syscall, String frames) {
        Wait cause = new Wait(Activity.SLEEPING, Optional.of(syscall), Optional.of("0x10"), Optional.empty());
        return new Row(Activity.SLEEPING, stack(frames), cause, Optional.empty(), 1, millis * MILLI);
    }

    private static ThreadProfile thread(int tid, String name, Row... rows) {
        return new ThreadProfile(tid / 100 * 100, tid, name, Optional.empty(), Optional.empty(), 1, List.of(rows));
    }

    private static ThreadProfile busy() {
        return thread(100, "main", running(1000, "app:main"));
    }

    private static String text(ThreadProfile... threads) throws IOException {
        return text(Integer.MAX_VALUE, Grouping.TOGETHER, threads);
    }

    /** The text, with single spaces. */
    private static String text(int rows, Grouping grouping, ThreadProfile... threads) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        TextSink sink = new TextSink(bytes, new TextOptions(false, rows, false, 0, false, grouping));
        sink.event(new Event.Profile(0, 1000 * MILLI, List.of(threads)));
        sink.flush();
        return bytes.toString(UTF_8).replaceAll("(?m)^ +", "").replaceAll(" +", " ");
    }

    @Test
    void functionsComeFirstAndThenStacksMergedByFunction() throws IOException {
        assertThat(text(thread(
                        100,
                        "app",
                        running(300, "app:walk@a.c#1 app:walk@a.c#2 app:main libc:_start"),
                        running(100, "app:walk@a.c#3 app:walk@a.c#4 app:main libc:_start"),
                        running(100, "libc:memcpy app:load@a.c#7 app:main libc:_start"),
                        waiting(500, "read", "libc:read libc:fread app:load@a.c#8 app:main libc:_start"))))
                .isEqualTo("""

                        Profile of 1.00 s:
                        running self total blocked self total function
                        - 100 ms 20% 500 ms 100% 500 ms 100% load (app.so)
                        400 ms 80% 400 ms 80% - - walk (app.so)
                        100 ms 20% 100 ms 20% - - memcpy (libc.so)
                        - 500 ms 100% - 500 ms 100% main (app.so)

                        500 ms 50% app: load a.c:8, read(0x10)
                        < main
                        400 ms 40% app: walk a.c:1,3, running
                        < walk < main
                        100 ms 10% app: load a.c:7, running in memcpy
                        < main

                        name threads running runnable blocked
                        app 1 500 ms 50% - 500 ms 50%

                        """);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            libc:__lll_lock_wait libc:pthread_mutex_lock app:std::mutex::lock app:add | add, mutex 0x10
            libc:__lll_lock_wait libc:pthread_cond_wait app:add | add, mutex 0x10
            libc:pthread_cond_wait app:take | take, condition 0x10
            libc:syscall app:spin | spin, futex(0x10)
            libc:pthread_cond_wait [monitor] java:a.Cart.total@Cart.java#31 java:java.lang.Thread.run | a.Cart.total Cart.java:31, monitor
            libc:pthread_cond_wait [Object.wait] java:java.lang.Thread.join java:a.Main.main | a.Main.main, join
            libc:pthread_cond_wait java:java.util.concurrent.locks.ReentrantLock.lock java:a.B.c | a.B.c, lock
            libc:pthread_cond_wait java:jdk.internal.misc.Unsafe.park java:a.B.c java:java.util.concurrent.FutureTask.get | a.B.c, park
            libc:pthread_cond_wait java:a.B.c | a.B.c, the JVM
            libc:pthread_cond_timedwait [GIL] python:work@/srv/a.py#2 | work a.py:2, GIL
            libc:sem_wait python:work@/srv/a.py#2 | work a.py:2, lock
            libc:sem_wait python:Queue.get@/usr/lib/python3.12/queue.py python:work@/srv/a.py#2 | work a.py:2, queue
            libc:sem_wait python:get@/usr/lib/python3.12/site-packages/b.py#9 python:<module>@/bin/a#2 | get b.py:9, lock
            libc:pthread_cond_timedwait python:work@/srv/a.py#2 | work a.py:2, GIL
            libc:pthread_cond_wait ext:compute python:work@/srv/a.py#2 | work a.py:2, condition 0x10
            libc:pthread_cond_wait app:uv_cond_wait node:wait@node:internal/a node:tick@/srv/a.js#4 | tick a.js:4, condition 0x10
            """)
    void aWaitIsShownFromTheProgramsOwnFrame(String frames, String heading) throws IOException {
        assertThat(text(thread(100, "t", waiting(1000, "futex", frames)))).contains(" t: " + heading + "\n");
    }

    @Test
    void aPackageDoesNotHideTheApplicationThatCalledIt() throws IOException {
        String orm = " python:a_rather_long_name@/env/site-packages/orm.py#1".repeat(20);
        assertThat(text(thread(
                        100,
                        "t",
                        waiting(
                                1000,
                                "recvfrom",
                                "libc:recv" + orm + " python:get@/env/site-packages/orm.py python:total@/srv/a.py"))))
                .contains("1.00 s 100% total (a.py)\n", "t: total a.py, recvfrom(0x10) in get\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                FOR_TASK,
                PARKED + "java:org.eclipse.jetty.util.BlockingArrayQueue.poll "
                        + "java:org.eclipse.jetty.util.thread.QueuedThreadPool$Runner.idleJobPoll",
                "libc:pthread_cond_wait [Object.wait] java:java.lang.Object.wait java:java.util.TimerThread.mainLoop",
                "libc:sem_wait python:_worker@/usr/lib/python3.9/concurrent/futures/thread.py",
                "libc:pthread_cond_timedwait libjvm:Monitor::wait_without_safepoint_check libjvm:WatcherThread::sleep",
                "libc:pthread_cond_wait app:uv_cond_wait app:worker",
                "libc:pthread_cond_wait libuv:uv_cond_wait libuv:0x10 libc:start_thread"
            })
    void housekeepingAndIdleWorkersAreFolded(String frames) throws IOException {
        assertThat(text(busy(), thread(101, "other", waiting(995, "futex", frames), running(5, "libc:tidy"))))
                .contains("and 1 idle thread (other)")
                .doesNotContain("other:");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                PARKED + "java:java.util.concurrent.LinkedBlockingQueue.take java:a.Task.run" + POOL,
                PARKED + "java:java.util.concurrent.locks.ReentrantLock.lockInterruptibly "
                        + "java:java.util.concurrent.ThreadPoolExecutor.getTask" + POOL,
                "libc:pthread_cond_wait [monitor] java:java.util.TimerThread.mainLoop",
                "libc:sem_wait python:_worker@/srv/app.py",
                "libc:pthread_mutex_lock libjvm:WatcherThread::sleep",
                "libc:pthread_cond_wait app:worker",
                "libc:pthread_cond_wait libuv:uv_cond_wait app:task libuv:0x10 libc:start_thread"
            })
    void aThreadThatGetsStuckIsNeverFolded(String frames) throws IOException {
        assertThat(text(busy(), thread(101, "other", waiting(980, "futex", FOR_TASK), waiting(20, "futex", frames))))
                .contains("20.0 ms 2% other: ", "other 1 - - 20.0 ms 2% 980 ms 98%")
                .doesNotContain("idle thread");
    }

    @Test
    void aWorkerThatRanATaskIsShownWithoutItsWaitForWork() throws IOException {
        assertThat(text(busy(), thread(101, "w", waiting(985, "futex", FOR_TASK), running(15, "java:a.Task.run"))))
                .contains("w: a.Task.run, running")
                .doesNotContain("Unsafe.park", "getTask");
    }

    @Test
    void namesakesAreAveragedOnlyIfTheyBehaveAlike() throws IOException {
        String forMore = "libc:pthread_cond_wait app:take";
        assertThat(text(
                        thread(100, "w-0", running(200, "app:work"), waiting(800, "futex", forMore)),
                        thread(101, "w-1", running(300, "app:work"), waiting(700, "futex", forMore)),
                        thread(102, "w-2", waiting(1000, "futex", forMore)),
                        thread(103, "w-3", waiting(1000, "futex", "libc:pthread_mutex_lock app:add"))))
                .contains("\nw-*/100,... 2 500 ms 25% ", "\nw-2/102 1 - ", "\nw-3/103 1 - ");
    }

    @Test
    void aGroupsNameKeepsTheNumbersThatItsThreadsShare() throws IOException {
        assertThat(text(
                        thread(100, "http-8080-exec-1", running(1000, "app:work")),
                        thread(101, "http-8080-exec-12", running(1000, "app:work"))))
                .contains("\nhttp-8080-exec-* 2 ");
    }

    @Test
    void linesAreByTitleByProcessOrByThread() throws IOException {
        List<Row> rows = List.of(running(1000, "app:work"));
        ThreadProfile[] threads = {
            new ThreadProfile(
                    100, 100, "postgres", Optional.of("postgres: a b [local] SELECT"), Optional.empty(), 1, rows),
            new ThreadProfile(
                    200, 200, "postgres", Optional.of("postgres: a b [local] idle"), Optional.empty(), 1, rows),
            new ThreadProfile(300, 300, "app", Optional.of("app: \033[2J"), Optional.empty(), 1, rows),
            new ThreadProfile(300, 301, "log", Optional.of("app: \033[2J"), Optional.empty(), 1, rows)
        };
        assertThat(text(threads))
                .contains("\npostgres: a b [local] 2 ", "\nlog 1 ")
                .doesNotContain("\033");
        assertThat(text(40, Grouping.BY_PROCESS, threads))
                .contains("\npostgres: a b [local]/200 1 ", "[2J/300 2 ")
                .doesNotContain("log");
        assertThat(text(40, Grouping.BY_THREAD, threads)).contains("[2J/300 1 ", "\nlog/301 1 ");
    }

    @Test
    void theJvmsOwnWaitsComeAfterTheProgram() throws IOException {
        assertThat(text(
                        thread(100, "main", running(100, "java:a.B.c")),
                        thread(101, "C1", waiting(900, "futex", "libc:pthread_mutex_lock libjvm:Mutex::lock"))))
                .containsSubsequence(" a.B.c\n", " Mutex::lock (", "main: a.B.c, running", "C1: Mutex::lock, mutex");
    }

    @Test
    void manyWaitsLeaveRoomForTheOneThreadThatRuns() throws IOException {
        ThreadProfile[] threads = IntStream.range(0, 3000)
                .mapToObj(n -> n == 0
                        ? thread(100, "hot", running(500, "app:spin"))
                        : thread(100 + n, "w", waiting(999, "read", "app:f" + n % 20), running(1, "app:g" + n)))
                .toArray(ThreadProfile[]::new);
        assertThat(text(threads)).contains(" spin (app.so)\n", "hot: spin, running");
    }

    @ParameterizedTest
    @ValueSource(ints = {24, 40, 60})
    void aLargeProfileFitsTheScreenWithItsLocksAndItsSleepers(int rows) throws IOException {
        String callers = " app:a_caller_with_a_long_name".repeat(20);
        ThreadProfile[] threads = IntStream.range(0, 52)
                .mapToObj(n -> thread(
                        100 + n,
                        Character.toString('A' + n),
                        switch (n) {
                            case 50 -> waiting(1000, "read", "libc:read app:sleeper");
                            case 51 -> waiting(1000, "futex", "libc:pthread_mutex_lock app:stuck");
                            default -> running(900, "app:f" + n + callers);
                        }))
                .toArray(ThreadProfile[]::new);
        String text = text(rows, Grouping.TOGETHER, threads);
        assertThat(text).contains("stuck, mutex", "sleeper, read");
        assertThat(text.lines().count()).isBetween(rows - 5L, rows - 1L);
    }
}
