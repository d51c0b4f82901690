package dev.dowse.e2e.support;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the end-to-end tests without Maven, so that a guest can too. Arguments: a tag expression, a name pattern. */
public final class Runner implements TestExecutionListener {
    /** Tests that also run in every guest. */
    public static final String EVERY_KERNEL = "every-kernel";
    /** Tests that also run on 6.1, which has no uprobe_multi links. */
    public static final String OLDEST_KERNEL = "oldest-kernel";
    /** Tests of what only the stock 7.x kernel does, which run only in its guest. */
    public static final String NEWEST_KERNEL = "newest-kernel";
    /** Tests that trace processes that they did not start, and so run only in a guest. */
    public static final String MACHINE_WIDE = "machine-wide";

    /** Of the tests that run in a guest, those that CI has time for. */
    public static final String QUICK = "quick";

    /** Tests that widen what another proves, and that CI has no time for. */
    public static final String THOROUGH = "thorough";

    /** Tests that take minutes, and run only when they are asked for. */
    public static final String SOAK = "soak";

    /** Tests of the packages and the examples, which scripts/test-packages builds first. */
    public static final String PACKAGED = "packaged";

    /** Of the tests of the packages, those that start a kubelet, which CI has no time for. */
    public static final String KUBELET = "kubelet";

    /** Tests that run only in a guest that has booted systemd. */
    public static final String SYSTEMD = "systemd";

    private int passed;
    private int failed;
    private int skipped;
    private final Map<TestIdentifier, Long> started = new HashMap<>();

    public static void main(String[] args) {
        Pattern wanted = Pattern.compile(args[1]);
        PostDiscoveryFilter byName =
                test -> FilterResult.includedIf(!(test.getSource().orElse(null) instanceof MethodSource method)
                        || wanted.matcher(method.getClassName() + "." + method.getMethodName())
                                .find());
        Map<String, String> allowed = AllowedSkips.ofThisRun();
        PostDiscoveryFilter byFeature = test -> {
            String reason = allowed.get(nameOf(test.getSource()));
            if (reason != null) {
                System.out.println("left out " + nameOf(test.getSource()) + ", without " + reason);
            }
            return FilterResult.includedIf(reason == null);
        };
        Runner runner = new Runner();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(selectPackage("dev.dowse.e2e"))
                                .filters(TagFilter.includeTags(args[0]), byName, byFeature)
                                .configurationParameters(parallelism())
                                .build(),
                        runner);
        System.out.println(runner.passed + " passed, " + runner.failed + " failed, " + runner.skipped + " skipped");
        boolean inCi = !System.getenv().getOrDefault("CI", "").isEmpty();
        System.exit(runner.failed > 0 || runner.passed == 0 || (inCi && runner.skipped > 0) ? 1 : 0);
    }

    /** Tracers spend much of their time waiting for the kernel. A test that needs the CPUs to itself is {@code @Isolated}. */
    private static Map<String, String> parallelism() {
        String jobs = System.getenv().getOrDefault("DOWSE_TEST_JOBS", System.getenv("DOWSE_GUEST") == null ? "3" : "1");
        String prefix = "junit.jupiter.execution.parallel.";
        return Map.of(
                prefix + "enabled",
                Boolean.toString(!jobs.equals("1")),
                prefix + "mode.default",
                "concurrent",
                prefix + "config.strategy",
                "fixed",
                prefix + "config.fixed.parallelism",
                jobs,
                prefix + "config.fixed.max-pool-size",
                jobs);
    }

    @Override
    public synchronized void executionStarted(TestIdentifier test) {
        started.put(test, System.nanoTime());
    }

    @Override
    public synchronized void executionSkipped(TestIdentifier test, String reason) {
        skipped++;
        System.out.println("SKIPPED " + name(test) + ": " + reason);
    }

    @Override
    public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Throwable problem = result.getThrowable().orElse(null);
        if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
            executionSkipped(test, String.valueOf(problem));
        } else if (problem != null) {
            failed++;
            String text = problem.toString();
            System.out.println("FAILED " + name(test) + "\n" + text.substring(0, Math.min(text.length(), 4000)));
            Arrays.stream(problem.getStackTrace())
                    .filter(frame -> frame.getClassName().startsWith("dev.dowse"))
                    .limit(3)
                    .forEach(frame -> System.out.println("    at " + frame));
        } else if (test.isTest()) {
            passed++;
            System.out.printf("ok %5.1fs %s%n", (System.nanoTime() - started.get(test)) / 1e9, name(test));
        }
    }

    private static String name(TestIdentifier test) {
        if (!(test.getSource().orElse(null) instanceof MethodSource method)) {
            return test.getDisplayName();
        }
        String display = test.getDisplayName().startsWith(method.getMethodName()) ? "" : " " + test.getDisplayName();
        return nameOf(test.getSource()) + display;
    }

    private static String nameOf(Optional<TestSource> source) {
        return source.orElse(null) instanceof MethodSource method
                ? method.getJavaClass().getSimpleName() + "." + method.getMethodName()
                : "";
    }
}
