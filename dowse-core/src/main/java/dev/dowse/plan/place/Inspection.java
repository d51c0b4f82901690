package dev.dowse.plan.place;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.MachineCode;
import dev.dowse.binary.dwarf.DebugInfo;
import dev.dowse.binary.dwarf.LineStarts;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.linux.sys.Libdw;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One open file, and all that has been worked out about it. It belongs to the thread that opened it. */
public final class Inspection implements AutoCloseable {
    private static final Pattern LIBC = Pattern.compile(".*/(libc|libpthread|libdl|librt|ld-musl-\\w+)[.-][^/]*");

    private final ObjectFile file;
    private final MachineCode code;

    private final boolean sharesLoader;
    private final boolean isLibc;
    private final boolean hasGoRegisters;
    private final Set<String> notices = new LinkedHashSet<>();
    private @Nullable DebugInfo debug;
    private @Nullable LineStarts statements;

    /** {@code sharesLoader} says that the target's loader will choose among implementations as dowse's own does. */
    public Inspection(ObjectFile file, boolean sharesLoader) {
        this.file = file;
        this.code = Architecture.HOST.codeOf(file);

        this.sharesLoader = sharesLoader;
        this.isLibc = LIBC.matcher(file.name()).matches()
                || file.variable("_IO_list_all").isPresent();
        // Since Go 1.17 assembly functions have this suffix. A stripped file has names only if it is newer still.
        this.hasGoRegisters = file.isGo()
                && (!file.elf().hasSection(".symtab")
                        || file.functions().all().stream()
                                .anyMatch(symbol -> symbol.name().endsWith(".abi0")));
        notices.addAll(file.notices());
    }

    public ObjectFile file() {
        return file;
    }

    public String name() {
        return file.name();
    }

    public MachineCode code() {
        return code;
    }

    /** Whether the file is the C library, under any name, or a program that holds it. */
    boolean isLibc() {
        return isLibc;
    }

    boolean sharesLoader() {
        return sharesLoader;
    }

    DebugInfo debug() {
        if (debug == null) {
            debug = new DebugInfo(file);
            if (!debug.missingFiles().isEmpty()) {
                notices.add("part of the debug information of " + name() + " is missing, or from another build: "
                        + Suggestions.few(debug.missingFiles())
                        + Libdw.lack(Libdw.WITH_PACKAGES)
                                .map(lack -> "; a .dwp file " + lack)
                                .orElse(""));
            }
        }
        return debug;
    }

    LineStarts statements() {
        if (statements == null) {
            statements = new LineStarts(debug(), code);
        }
        return statements;
    }

    /** Whether the code there was compiled by Go, and so keeps its goroutine in a register. */
    public boolean isGoCode(long address) {
        return hasGoRegisters
                && file.functions()
                        .covering(address)
                        .filter(symbol ->
                                symbol.name().contains(".") && !symbol.name().endsWith(".abi0"))
                        .isPresent();
    }

    /** What the user should know of what was found, and of what was not. */
    public Set<String> notices() {
        return notices;
    }

    /** The end of an error message that says what to do about the lack of debug information. */
    String withoutDebugInfo() {
        return notices.stream().findFirst().map(notice -> " (" + notice + ")").orElse("")
                + "; build it with -g, install its debug package, or use " + Setting.DEBUG_FILES;
    }

    @Override
    public void close() {
        file.close();
    }
}
