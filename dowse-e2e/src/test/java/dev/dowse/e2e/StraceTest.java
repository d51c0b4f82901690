package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Programs that we did not write give the same calls, paths, flags and results as under strace. */
class StraceTest extends EndToEnd {
    private static final Pattern STRACE_LINE = Pattern.compile("(\\w+)\\((.*)\\) += (-?\\w+|\\?)(?: (E[A-Z_]+))?.*");
    private static final Pattern STRING = Pattern.compile("\"((?:\\\\x\\p{XDigit}{2})*)\"");
    private static final Pattern CONSTANT = Pattern.compile(
            "\\b(O|AT|PROT|MAP|SOCK|AF|MSG|SEEK|F|FD|MADV|FUTEX|RLIMIT|S|SOL|SO|GRND|POSIX_FADV)_[A-Z0-9_]+\\b|\\b[RWX]_OK\\b");
    /** strace's names for what dowse writes as CWD, or as octal digits. */
    private static final Set<String> UNSHARED = Set.of("AT_FDCWD", "S_ISVTX", "S_ISGID", "S_ISUID");

    private static final Set<String> PATHS = Set.of("filename", "pathname", "path", "oldname", "newname");
    /** Their results are addresses or ids, which differ from run to run. */
    private static final Set<String> VARYING = Set.of(
            "mmap",
            "mremap",
            "brk",
            "set_tid_address",
            "getpid",
            "gettid",
            "getppid",
            "clone",
            "clone3",
            "vfork",
            "wait4");

    private record Call(String name, List<String> paths, Set<String> constants, String result) {}

    @Test
    void ls() throws Exception {
        compare("ls", "-l", "/usr/share/common-licenses");
    }

    @Test
    void tar() throws Exception {
        compare("tar", "-cf", "/dev/zero", "-C", "/usr/share", "common-licenses");
    }

    @Test
    void git() throws Exception {
        environment.put("GIT_CONFIG_GLOBAL", "/dev/null");
        String commit =
                "git init -q r && cd r && echo a > a && git add a && git -c user.name=n -c user.email=n@example.org commit -qm m";
        start("sh", "-c", commit).succeeds();
        compare("git", "-C", "r", "--no-pager", "log", "-p");
    }

    @Test
    void python() throws Exception {
        compare(
                "/usr/bin/python3",
                "-B",
                "-I",
                "-c",
                "import json, socket, sqlite3; print(json.dumps(open('/etc/passwd').read()))");
    }

    @Test
    void redisClient() throws Exception {
        Job server = start("redis-server", "--port", 0, "--unixsocket", "redis.sock", "--save", "");
        server.until("listening", () -> Files.exists(folder.resolve("redis.sock")));
        compare("redis-cli", "-s", "redis.sock", "set", "key", "value");
    }

    /** Without address randomisation, so that allocators take the same turns in both runs. */
    private void compare(String... command) throws IOException {
        List<String> fixedAddresses = List.of("setarch", "-R");
        environment.put("PYTHONHASHSEED", "0");
        start(
                        fixedAddresses,
                        "strace",
                        "-xx",
                        "-s",
                        4096,
                        "-e",
                        "signal=none",
                        "-qq",
                        "-o",
                        "strace.txt",
                        List.of(command))
                .succeeds();
        start(fixedAddresses, DOWSE, "trace", "--no-inherit", "-o", "trace.json", List.of(command))
                .succeeds();

        List<JsonNode> ours = Trace.of(Job.read(folder.resolve("trace.json"))).whole().all("syscall").stream()
                .filter(call -> call.get("tid").equals(call.get("pid")))
                .toList();
        List<String> theirs = Job.read(folder.resolve("strace.txt")).lines().toList();
        assertThat(theirs).hasSizeGreaterThan(50);
        for (int i = 0; i < Math.min(ours.size(), theirs.size()); i++) {
            Call mine = fromDowse(ours.get(i));
            assertThat(mine)
                    .as("%s%n%s", ours.get(i), theirs.get(i))
                    .isEqualTo(fromStrace(theirs.get(i), mine.paths().size()));
        }
        assertThat(ours).hasSameSizeAs(theirs);
    }

    private static Call fromDowse(JsonNode call) {
        String name = call.get("name").asText();
        List<String> paths = call.get("args").properties().stream()
                .filter(argument -> PATHS.contains(argument.getKey()))
                .map(argument -> argument.getValue().asText())
                .toList();
        String symbols = call.get("args").properties().stream()
                .filter(argument -> !argument.getKey().matches("u?buff?|argv"))
                .map(argument -> argument.getValue().toString())
                .collect(Collectors.joining(" "));
        String result = call.has("errno")
                ? call.get("errno").asText()
                : call.path("ret").asText("?");
        return new Call(name, paths, constants(symbols), VARYING.contains(name) && !call.has("errno") ? "" : result);
    }

    private static Call fromStrace(String line, int pathCount) {
        Matcher call = STRACE_LINE.matcher(line);
        assertThat(call.matches()).as(line).isTrue();
        List<String> paths = STRING.matcher(call.group(2))
                .results()
                .limit(pathCount)
                .map(string -> new String(HexFormat.of().withPrefix("\\x").parseHex(string.group(1)), UTF_8))
                .toList();
        String result = call.group(4) != null
                ? call.group(4)
                : VARYING.contains(call.group(1))
                        ? ""
                        : call.group(3).equals("?")
                                ? "?"
                                : Long.decode(call.group(3)).toString();
        return new Call(call.group(1), paths, constants(call.group(2)), result);
    }

    private static Set<String> constants(String text) {
        return CONSTANT.matcher(text)
                .results()
                .map(constant -> constant.group())
                .filter(name -> !UNSHARED.contains(name))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
