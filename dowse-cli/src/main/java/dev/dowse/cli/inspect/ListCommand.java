package dev.dowse.cli.inspect;

import dev.dowse.Catalog;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.DebugOptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.ServiceOptions;
import dev.dowse.cli.options.TargetOptions;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "list",
        description = "Show what can be probed, with arguments and types. It needs no root.",
        sortOptions = false,
        footer = {
            "",
            "Examples:",
            "  dowse list 'libc:mall*'                functions, with their signatures",
            "  dowse list ./server:cache.c            the lines of a file, with the variables in reach",
            "  dowse list ./server:cache.c:100-140",
            "  dowse list --lines ./server:parse      the lines of a function",
            "  dowse list usdt:python3                USDT markers",
            "  dowse list tracepoint:sched            tracepoints, with their fields (needs root)",
            "  dowse list 'kprobe:vfs_*'              the kernel's functions"
        })
public final class ListCommand implements Callable<Integer> {
    private static final int MOST_PADDED = 56;

    @Option(
            names = {"-p", "--pid"},
            paramLabel = "PID|NAME",
            description = "Short names mean the files that this process uses.")
    private @Nullable String process;

    @Mixin
    private final ServiceOptions services = new ServiceOptions();

    @Option(names = "--lines", description = "List the lines of the functions.")
    private boolean lines;

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    @Parameters(
            paramLabel = "PATTERN",
            description =
                    "OBJECT[:GLOB], OBJECT:FILE[:FROM-TO], usdt:OBJECT[:GLOB], tracepoint:[GLOB] or kprobe:[GLOB].")
    private String pattern = "";

    @Override
    public Integer call() {
        Catalog catalog = services.targetBeside(
                        TargetOptions.listed(Stream.ofNullable(process).toList(), List.of()))
                .map(Catalog::of)
                .orElseGet(Catalog::ofHost)
                .withDebugFiles(debug.files())
                .withNotices(Messages::say);
        List<Catalog.Entry> entries = lines ? catalog.listLines(pattern) : catalog.list(pattern);
        int width = entries.stream()
                .mapToInt(entry -> entry.event().length())
                .filter(length -> length <= MOST_PADDED)
                .max()
                .orElse(0);
        StringBuilder text = new StringBuilder();
        for (Catalog.Entry entry : entries) {
            String padding = " ".repeat(Math.max(0, width - entry.event().length()) + 2);
            text.append(Messages.escaped((entry.event() + padding + describe(entry)).stripTrailing()))
                    .append('\n');
        }
        System.out.print(text);
        return 0;
    }

    private static String describe(Catalog.Entry entry) {
        String variables = entry.variables().isEmpty() ? "" : ": " + String.join(", ", entry.variables());
        return entry.line()
                .map(line -> line.function().orElse("") + variables)
                .or(entry::signature)
                .orElse("");
    }
}
