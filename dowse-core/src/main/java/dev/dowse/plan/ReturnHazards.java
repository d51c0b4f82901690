package dev.dowse.plan;

import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Place;
import dev.dowse.request.EventSpec;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where a return cannot be caught, or where the kernel's trampoline, which replaces the return address, would do harm. */
final class ReturnHazards {
    private static final Set<String> RETURN_TWICE =
            Set.of("setjmp", "sigsetjmp", "vfork", "getcontext", "swapcontext", "clone", "clone3");
    private static final Set<String> READ_THEIR_CALLER =
            Set.of("dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr", "backtrace", "mcount", "fentry__");
    private static final List<String> NOT_CALLED =
            List.of("start", "dl_start_user", "dl_runtime_resolve", "restore_rt", "start_context");
    private static final List<String> UNWINDERS = List.of("Unwind_", "cxa_throw", "cxa_rethrow");
    private static final Set<String> PERSONALITIES = Set.of("__gxx_personality_v0", "rust_eh_personality");

    private final Inspection file;
    private final boolean usesTrampoline;
    private final Optional<String> inFile;

    ReturnHazards(Inspection file, boolean usesTrampoline) {
        this.file = file;
        this.usesTrampoline = usesTrampoline;
        this.inFile = usesTrampoline ? Optional.ofNullable(inFile(file)) : Optional.empty();
    }

    /** The reason why a probe of this kind cannot go on a place; empty if it can. */
    Optional<String> at(Place place, EventSpec.Probe.Kind kind) {
        if (place.kind() == Place.Kind.INLINED && kind == EventSpec.Probe.Kind.INSIDE) {
            return Optional.of("an inlined copy has no return; give " + Setting.INSIDE + " a function that calls it");
        }
        if (place.kind() == Place.Kind.INLINED) {
            return Optional.of("an inlined copy has no return; call: counts it")
                    .filter(reason -> kind == EventSpec.Probe.Kind.URETPROBE);
        }
        if (place.kind() != Place.Kind.ENTRY) {
            return Optional.of(
                    "a return probe needs the first instruction of a function; use uprobe: to see it reached");
        }
        if (!usesTrampoline) {
            return file.code().exitsOf(place.address()).undecoded().stream()
                    .findFirst()
                    .map(_ -> "dowse cannot decode one of its instructions, and so cannot find its returns;"
                            + " use uprobe:, or " + Setting.TRAMPOLINE);
        }
        return inFile.or(() -> Optional.ofNullable(atFunction(place.address())))
                .map(reason -> reason + ", which the trampoline does not survive; use " + Setting.SAFE_RETURNS);
    }

    private static @Nullable String inFile(Inspection file) {
        Set<String> imports = file.file().elf().symbols().imports();
        if (file.file().isGo()) {
            return "Go moves its stacks";
        }
        if (PERSONALITIES.stream().anyMatch(imports::contains)
                || file.file().functions().all().stream().anyMatch(f -> PERSONALITIES.contains(f.name()))) {
            return "the file uses exceptions or panics";
        }
        return null;
    }

    private @Nullable String atFunction(long address) {
        if (address == file.file().elf().entry()) {
            return "it is the entry point, with no return address";
        }
        for (FunctionSymbol symbol : file.file().functions().startingAt(address)) {
            String name = symbol.name();
            String bare = name.replaceFirst("^_+", "");
            if (name.startsWith("_") && NOT_CALLED.stream().anyMatch(n -> isOrVariant(bare, n))) {
                return "it is jumped to, with no return address";
            }
            if (RETURN_TWICE.contains(bare)) {
                return "it returns twice";
            }
            if (READ_THEIR_CALLER.contains(bare) || UNWINDERS.stream().anyMatch(bare::startsWith)) {
                return "it reads its return address";
            }
        }
        return null;
    }

    private static boolean isOrVariant(String name, String hazard) {
        return name.equals(hazard) || (hazard.startsWith("dl_") && name.startsWith(hazard));
    }
}
