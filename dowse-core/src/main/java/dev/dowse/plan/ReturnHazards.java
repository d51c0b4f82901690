package dev.dowse.plan;

import dev.dowse.binary.ElfFile;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where the kernel's return probe, which replaces the return address on the stack, is known to break a program. */
final class ReturnHazards {
    private static final Set<String> RETURN_TWICE =
            Set.of("setjmp", "sigsetjmp", "vfork", "getcontext", "swapcontext", "clone", "clone3");
    private static final Set<String> READ_THEIR_CALLER =
            Set.of("dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr", "backtrace", "mcount", "fentry__");
    private static final List<String> NOT_CALLED =
            List.of("start", "dl_start_user", "dl_runtime_resolve", "restore_rt", "start_context");
    private static final List<String> UNWINDERS = List.of("Unwind_", "cxa_throw", "cxa_rethrow");

    private final ElfFile elf;
    private final boolean isGo;

    ReturnHazards(ElfFile elf) {
        this.elf = elf;
        this.isGo = elf.hasSection(".gopclntab") || elf.hasSection(".go.buildinfo");
    }

    /** Why a return probe must not go on a place. */
    Optional<String> at(Places.Place place) {
        return Optional.ofNullable(reason(place)).map(reason -> reason + "; use uprobe: to see it reached");
    }

    private @Nullable String reason(Places.Place place) {
        if (isGo) {
            return "a return probe crashes Go programs when they move a stack";
        }
        if (!place.isEntry()) {
            return "a return probe needs the first instruction of a function";
        }
        if (place.address() == elf.entry()) {
            return "it is the entry point, which has no return address";
        }
        for (String name : place.names()) {
            String bare = name.replaceFirst("^_+", "");
            if (name.contains(".cold")
                    || (name.startsWith("_") && NOT_CALLED.stream().anyMatch(n -> isOrVariant(bare, n)))) {
                return "it is jumped to and not called, so it has no return address";
            }
            if (RETURN_TWICE.contains(bare)) {
                return "it returns twice, which a return probe does not survive";
            }
            if (READ_THEIR_CALLER.contains(bare) || UNWINDERS.stream().anyMatch(bare::startsWith)) {
                return "it reads its return address, which a return probe replaces";
            }
        }
        return null;
    }

    private static boolean isOrVariant(String name, String hazard) {
        return name.equals(hazard) || (hazard.startsWith("dl_") && name.startsWith(hazard));
    }

    /** Whether code in the file catches or cleans up after exceptions or panics of C++ or Rust. */
    boolean unwinds() {
        return elf.imports().contains("__gxx_personality_v0")
                || elf.functions().all().stream()
                        .anyMatch(f -> f.name().equals("__gxx_personality_v0")
                                || f.name().equals("rust_eh_personality"));
    }
}
