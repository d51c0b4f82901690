package dev.dowse.linux.proc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** A process or a thread in /proc. It can end at any moment, and then everything here comes back empty. */
public record Task(int id) {
    private static final int PF_EXITING = 4;
    private static final int PF_FORKNOEXEC = 0x40;
    private static final int PF_KTHREAD = 0x200000;

    /** The indexes of fields in {@code stat}, counted from the state, which follows the name. */
    private static final int STAT_PARENT = 1;

    private static final int STAT_FLAGS = 6;

    private static final int STAT_START_TIME = 19;

    /**
     * A mapping, usually of code.
     *
     * @param path as /proc has it; empty or in brackets if it is of no file
     * @param link opens its file even if that has been deleted or is in a container
     */
    public record Code(long start, long end, long offset, String path, Path link) {
        public boolean contains(long address) {
            return address >= start && address < end;
        }
    }

    /** Whether a mapping with this path is memory of the process's own, on small pages or on huge ones. */
    public static boolean isOwnMemory(String path) {
        return path.isEmpty()
                || path.startsWith("[anon")
                || path.equals("/anon_hugepage")
                || path.contains("/libhugetlbfs.tmp");
    }

    public static Task self() {
        return new Task((int) ProcessHandle.current().pid());
    }

    /** Every process. */
    public static List<Task> all() {
        return numbered(Path.of("/proc")).stream().map(Task::new).toList();
    }

    /** How many threads the whole machine has. */
    public static int machineThreads() {
        String load = read(Path.of("/proc/loadavg"));
        int slash = load.indexOf('/');
        return slash < 0 ? 0 : Integer.parseInt(load, slash + 1, load.indexOf(' ', slash), 10);
    }

    /** Whether /proc shows the pid namespace that this process is in. */
    public static boolean isProcOurs() {
        return link(Path.of("/proc/self")).equals(Optional.of(Integer.toString(self().id)));
    }

    public Path file(String name) {
        return Path.of("/proc/" + id + "/" + name);
    }

    public String text(String name) {
        return read(file(name));
    }

    public Optional<String> link(String name) {
        return link(file(name));
    }

    /**
     * The kernel escapes a line feed in a name or a path, but not a carriage return, at which String.lines also splits.
     */
    Stream<String> lines(String name) {
        return Arrays.stream(text(name).split("\n", -1));
    }

    /** A line of a file such as {@code status}, without its label. */
    public Optional<String> field(String file, String label) {
        return lines(file)
                .filter(line -> line.startsWith(label + ":"))
                .map(line -> line.substring(label.length() + 1).strip())
                .findFirst();
    }

    public Optional<Task> process() {
        return field("status", "Tgid").map(pid -> new Task(Integer.parseInt(pid)));
    }

    /** The user that owns the files that this task makes. */
    public OptionalInt user() {
        return field("status", "Uid").stream()
                .mapToInt(ids -> Integer.parseUnsignedInt(ids.substring(ids.lastIndexOf('\t') + 1)))
                .findFirst();
    }

    public String comm() {
        return text("comm").stripTrailing();
    }

    public Map<String, String> environment() {
        Map<String, String> variables = new HashMap<>();
        for (String entry : text("environ").split("\0", -1)) {
            int equals = entry.indexOf('=');
            if (equals > 0) {
                variables.put(entry.substring(0, equals), entry.substring(equals + 1));
            }
        }
        return variables;
    }

    /** Whether this very thread is alive, whatever the rest of its process does. */
    public boolean isAlive() {
        return stat(STAT_FLAGS).stream().anyMatch(flags -> (flags & PF_EXITING) == 0);
    }

    public boolean isKernelThread() {
        return stat(STAT_FLAGS).stream().anyMatch(flags -> (flags & PF_KTHREAD) != 0);
    }

    /** Whether the process has called exec since it was forked. */
    public boolean hasExecuted() {
        return stat(STAT_FLAGS).stream().anyMatch(flags -> (flags & PF_FORKNOEXEC) == 0);
    }

    /** The id of the process's parent; 0 if it has none that can be seen. */
    public int parentId() {
        return (int) stat(STAT_PARENT).orElse(0);
    }

    /** Whether the task is stopped, by a signal or for a debugger. */
    public boolean isStopped() {
        return field("status", "State")
                .filter(state -> state.regionMatches(true, 0, "t", 0, 1))
                .isPresent();
    }

    /** How often this thread has blocked; empty unless it is blocked now. */
    public OptionalLong switchesWhileBlocked() {
        String status = text("status");
        String label = "\nvoluntary_ctxt_switches:\t";
        int start = status.indexOf(label) + label.length();
        return start < label.length() || status.contains("\nState:\tR")
                ? OptionalLong.empty()
                : OptionalLong.of(Long.parseLong(status, start, status.indexOf('\n', start), 10));
    }

    /** Whether the processor checks this thread's returns against a second stack. */
    public boolean hasShadowStack() {
        return field("status", "x86_Thread_features").orElse("").contains("shstk");
    }

    /** Whether a signal is pending among those that were sent to this very thread. */
    public boolean hasPending(int signal) {
        return field("status", "SigPnd")
                .filter(set -> (Long.parseUnsignedLong(set, 16) >> (signal - 1) & 1) != 0)
                .isPresent();
    }

    /** The main thread, or once that has ended the oldest other one. Only these show the process's files. */
    public Optional<Task> liveThread() {
        return isAlive() ? Optional.of(this) : oldestThreadBut(this);
    }

    public List<Task> threads() {
        return numbered(file("task")).stream().map(Task::new).toList();
    }

    public Optional<Task> oldestThreadBut(Task unwanted) {
        return threads().stream()
                .filter(thread -> !thread.equals(unwanted) && thread.isAlive())
                .min(Comparator.comparingLong(
                        thread -> thread.stat(STAT_START_TIME).orElse(Long.MAX_VALUE)));
    }

    public List<Integer> descriptors() {
        return numbered(file("fd"));
    }

    public List<Code> code() {
        return mappings((access, _) -> access.charAt(2) == 'x');
    }

    /** The mappings that the process can both run and write. */
    public List<Code> writableCode() {
        return mappings((access, _) -> access.startsWith("rwx"));
    }

    /** All mappings, of data as well as of code. */
    public List<Code> mappings() {
        return mappings((_, _) -> true);
    }

    /** The mappings that the process can read, and has or may have written. */
    public List<Code> data() {
        return mappings((access, path) -> access.startsWith("rw") || (access.startsWith("r") && isOwnMemory(path)));
    }

    private List<Code> mappings(BiPredicate<String, String> wantsAccessAndPath) {
        List<Code> found = new ArrayList<>();
        for (String line : lines("maps").toList()) {
            String[] fields = line.split(" +", 6);
            String path = fields.length < 6 ? "" : fields[5].replace(" (deleted)", "");
            if (fields.length >= 5 && wantsAccessAndPath.test(fields[1], path)) {
                int dash = line.indexOf('-');
                long start = Long.parseUnsignedLong(line, 0, dash, 16);
                long end = Long.parseUnsignedLong(line, dash + 1, fields[0].length(), 16);
                // map_files has no leading zeros in its names.
                found.add(new Code(
                        start,
                        end,
                        Long.parseUnsignedLong(fields[2], 16),
                        path,
                        file("map_files/" + Long.toHexString(start) + "-" + Long.toHexString(end))));
            }
        }
        return found;
    }

    /** The task's id in its own pid namespace. */
    public int innerId() {
        return field("status", "NSpid")
                .map(ids -> Integer.parseInt(ids.substring(ids.lastIndexOf('\t') + 1)))
                .orElse(id);
    }

    /** When the process started, on the wall clock; 0 if it has ended. */
    public long startMillis() {
        return ProcessHandle.of(id)
                .flatMap(process -> process.info().startInstant())
                .map(Instant::toEpochMilli)
                .orElse(0L);
    }

    private OptionalLong stat(int index) {
        String stat = text("task/" + id + "/stat");
        return stat.isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(
                        Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[index]));
    }

    static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }

    private static Optional<String> link(Path link) {
        try {
            return Optional.of(Files.readSymbolicLink(link).toString());
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static List<Integer> numbered(Path folder) {
        String[] names = folder.toFile().list();
        return names == null
                ? List.of()
                : Arrays.stream(names)
                        .filter(name -> Character.isDigit(name.charAt(0)))
                        .map(Integer::valueOf)
                        .toList();
    }
}
