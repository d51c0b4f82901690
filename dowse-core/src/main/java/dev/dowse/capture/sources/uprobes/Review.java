package dev.dowse.capture.sources.uprobes;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.MachineCode;
import dev.dowse.binary.elf.DebugSearch;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.PauseSite;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Shows that a process's code can meet a replaced return address only by way of a few functions of glibc, which get
 * guards. No frame in it can catch an exception, so none crosses a call: an unwinder looks for a catcher first.
 */
final class Review {
    /**
     * Every unwinder asks the loader for its tables before it reads a return address. A call can be resumed only at a
     * point that was saved while it was open. A child would have no guards.
     */
    private static final Map<String, Integer> GUARDS = Map.of(
            "dl_iterate_phdr", Abi.LICENCE_HAZARD,
            "_dl_find_object", Abi.LICENCE_HAZARD,
            "__sigsetjmp", Abi.LICENCE_HAZARD,
            "getcontext", Abi.LICENCE_HAZARD,
            "swapcontext", Abi.LICENCE_HAZARD,
            "sigaltstack", Abi.LICENCE_HAZARD,
            "fork", Abi.LICENCE_HAZARD,
            "_Fork", Abi.LICENCE_HAZARD,
            "_dl_debug_state", Abi.LICENCE_LOAD,
            "pthread_exit", Abi.LICENCE_EXIT);

    private static final Pattern GLIBC = Pattern.compile("(libc\\.so\\.6|ld-linux[^/]*\\.so\\.\\d)");

    /** These catch exceptions only for C++ code, which has to be in some other file. */
    private static final Pattern CPP_SUPPORT =
            Pattern.compile("lib(stdc\\+\\+|c\\+\\+(abi)?|gcc_s|jemalloc)\\.so[.\\d]*");

    private static final Pattern UNWINDER = Pattern.compile("libgcc_s\\.so.*");

    /** Runtimes of exceptions, unwinders that keep their tables, and sanitizers. */
    private static final Pattern HAZARDOUS_IMPORT = Pattern.compile(
            "(?!__gcc_).*personality.*|_Unwind_(RaiseException|ForcedUnwind)|unw_.*|_UL?x86_64_.*|__[amt]san_init");

    private static final Set<String> KERNEL_CODE = Set.of("[vdso]", "[vsyscall]", "[uprobes]", "[uprobes-trampoline]");

    private Review() {}

    /** The guards for a process; empty if it does not run on glibc. */
    static List<ProbedFile> guardsOf(Task process) {
        List<ProbedFile> files = new ArrayList<>();
        for (Task.Code file : filesOf(process)) {
            if (isNamed(file.path(), GLIBC)) {
                try (ElfFile elf = ElfFile.open(file.link(), file.path())) {
                    files.add(new ProbedFile(
                            file.link(),
                            file.path(),
                            elf.id(),
                            process.id(),
                            List.of(),
                            guardsIn(elf),
                            Optional.empty()));
                }
            }
        }
        boolean hasLoader = files.stream()
                .flatMap(file -> file.pauses().stream())
                .anyMatch(guard -> guard.cause() == Abi.LICENCE_LOAD);
        return hasLoader && files.size() == 2 ? files : List.of();
    }

    private static List<PauseSite> guardsIn(ElfFile elf) {
        Exports exports = new Exports(elf);
        List<PauseSite> guards = new ArrayList<>();
        GUARDS.forEach((name, cause) -> exports.find(name).stream()
                .flatMapToLong(function -> elf.codeOffset(function.start()).stream())
                .forEach(offset -> guards.add(new PauseSite(offset, cause))));
        return guards;
    }

    /**
     * Whether the process is fit. A debugger would keep dowse from holding a thread, a shadow stack is not mended, and
     * the kernel puts no guard into writable code.
     */
    static boolean passes(Task process) {
        return process.field("status", "TracerPid").equals(Optional.of("0"))
                && !process.hasShadowStack()
                && process.writableCode().isEmpty()
                && process.code().stream()
                        .allMatch(code ->
                                KERNEL_CODE.contains(code.path()) || code.path().startsWith("/"))
                && noFile(process, file -> mayCatch(file) || codeOf(file).switchesStacks());
    }

    /** Whether a function of a process that has passed is fit too. */
    static boolean passes(Task process, ProbedFile probed, Site entry) {
        try (ObjectFile file = open(probed.path(), probed.name())) {
            MachineCode code = codeOf(file);
            long address = file.elf().codeAddress(entry.offset()).orElseThrow() - entry.moved();
            // The unwinder has read its own return address by the time that it comes to a guard.
            return !isNamed(probed.name(), UNWINDER)
                    && !code.exposesReturnAddress(address)
                    && (!code.keepsFramePointer(address)
                            || noFile(process, each -> codeOf(each).walksFramePointers()));
        }
    }

    /** C that is built with -fexceptions has a table too, but only for cleanups. */
    private static boolean mayCatch(ObjectFile file) {
        Set<String> imports = file.elf().symbols().imports();
        return file.isGo()
                || !file.elf().hasSection(".dynsym")
                || (file.elf().hasSection(".gcc_except_table") && !imports.contains("__gcc_personality_v0"))
                || imports.stream().anyMatch(HAZARDOUS_IMPORT.asMatchPredicate());
    }

    private static boolean noFile(Task process, Predicate<ObjectFile> isUnfit) {
        return filesOf(process).stream()
                .filter(code -> !isNamed(code.path(), GLIBC) && !isNamed(code.path(), CPP_SUPPORT))
                .noneMatch(code -> {
                    try (ObjectFile file = open(code.link(), code.path())) {
                        return isUnfit.test(file);
                    }
                });
    }

    private static List<Task.Code> filesOf(Task process) {
        return List.copyOf(process.code().stream()
                .filter(code -> code.path().startsWith("/"))
                .collect(Collectors.toMap(Task.Code::path, Function.identity(), (first, _) -> first))
                .values());
    }

    private static boolean isNamed(String path, Pattern name) {
        return name.matcher(path.substring(path.lastIndexOf('/') + 1)).matches();
    }

    private static ObjectFile open(Path path, String name) {
        return ObjectFile.openLazily(ElfFile.open(path, name), new DebugSearch(List.of(), List.of(), false));
    }

    private static MachineCode codeOf(ObjectFile file) {
        return Architecture.HOST.codeOf(file);
    }
}
