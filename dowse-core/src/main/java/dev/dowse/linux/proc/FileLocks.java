package dev.dowse.linux.proc;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Who holds the locks of files, as /proc/locks has it. */
public final class FileLocks {
    /** A waiter follows the lock that it waits for, under the same number. */
    private static final Pattern LINE = Pattern.compile(
            "(?<number>\\d+): +(?<waits>-> +)?\\w+ +\\w+ +\\w+ +(?<pid>-?\\d+) +\\w+:\\w+:(?<inode>\\d+) .*");

    private FileLocks() {}

    /**
     * The process that holds the lock for which a thread waits in flock or fcntl. It is empty for a lock that belongs to
     * an open file description, and if the process that took the lock has left it to its children.
     */
    public static OptionalInt holderFor(int pid, Task waiter) {
        String[] call = waiter.text("syscall").split(" ", -1);
        Optional<String> inode = call.length < 2
                ? Optional.empty()
                : waiter.field("fdinfo/" + (int) Long.parseUnsignedLong(call[1].substring("0x".length()), 16), "ino");
        List<Matcher> lines = Task.read(Path.of("/proc/locks"))
                .lines()
                .map(LINE::matcher)
                .filter(line -> line.matches() && inode.equals(Optional.of(line.group("inode"))))
                .toList();
        Set<String> awaited = lines.stream()
                .filter(line -> line.group("waits") != null && Integer.parseInt(line.group("pid")) == pid)
                .map(line -> line.group("number"))
                .collect(Collectors.toSet());
        return lines.stream()
                .filter(line -> line.group("waits") == null && awaited.equals(Set.of(line.group("number"))))
                .mapToInt(line -> Integer.parseInt(line.group("pid")))
                .filter(holder -> holder > 0 && new Task(holder).liveThread().isPresent())
                .findFirst();
    }
}
