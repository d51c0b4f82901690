package dev.dowse.plan;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.linux.proc.Task;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Shows that a process cannot run a handler for a signal. A process that can might unwind the stack, or leave it for
 * another, in the middle of any function.
 */
final class SignalHandlers {
    /** The C library's ways to install a handler, to run other code, or to have the trampoline's syscall filtered. */
    private static final Pattern HAZARDS = Pattern.compile("_*(sigaction|(bsd_|sysv_|s)?signal|sigset|sigvec|syscall"
            + "|pthread_setcanceltype|s?profil|monstartup|dlm?open|f?exec\\w+|prctl)");

    private static final Pattern C_LIBRARY = Pattern.compile("libc\\.so.*|ld-linux.*");

    /** The mask of signals 32 and 33, by which glibc's threads talk to each other. */
    private static final long OWN_SIGNALS = 3L << 31;

    private SignalHandlers() {}

    static boolean areRuledOut(Task process, ObjectFinder finder) {
        boolean catchesNone = !finder.isRunning()
                || (Long.parseUnsignedLong(process.field("status", "SigCgt").orElse("1"), 16) & ~OWN_SIGNALS) == 0;
        if (!catchesNone || !process.field("status", "Seccomp").orElse("0").equals("0")) {
            return false;
        }
        List<ObjectFinder.Found> files = finder.all();
        // A program with its own C library imports nothing, and so shows nothing.
        return files.stream().anyMatch(SignalHandlers::isCLibrary)
                && files.stream().allMatch(file -> isCLibrary(file) || importsNoHazard(file));
    }

    private static boolean isCLibrary(ObjectFinder.Found file) {
        return C_LIBRARY.matcher(Loader.nameOf(file.name())).matches();
    }

    private static boolean importsNoHazard(ObjectFinder.Found file) {
        try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
            return elf.hasSection(".dynsym") && elf.symbols().imports().stream().noneMatch(HAZARDS.asMatchPredicate());
        } catch (BinaryException e) {
            return false;
        }
    }
}
