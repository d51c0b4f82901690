package dev.dowse.decode.stack;

import dev.dowse.arch.Architecture;
import dev.dowse.event.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Works out what is at an address of a process. It belongs to one thread. */
final class CodePoints {
    static final String PYTHON_TRAMPOLINE = "py::";

    private static final Step BY_FRAME_POINTER = new Step(Architecture.HOST.byFramePointer());

    /** Python's trampolines keep one word, whether or not that is a frame pointer. */
    private static final Step PYTHON = new Step(Architecture.HOST.frameOfSize(Long.BYTES));

    private final MappedFiles files;
    private final CodeFiles codeFiles;

    CodePoints(MappedFiles files, CodeFiles codeFiles) {
        this.files = files;
        this.codeFiles = codeFiles;
    }

    /** The code point at an address of a process; null if the process has no code there. */
    @Nullable
    CodePoint at(AddressSpace space, long address, boolean afterCall) {
        CodePoint point = space.known(afterCall).get(address);
        if (point != null) {
            return point;
        }
        Mapping mapping = space.at(afterCall ? address - 1 : address);
        if (mapping == null) {
            return null;
        }
        Optional<CodeFile> file = mapping.path().isEmpty() ? Optional.empty() : codeFiles.of(mapping, space.lineage);
        if (file.isEmpty() && mapping.mayBeGenerated()) {
            return compiled(space, address, afterCall);
        }
        long offset = address - mapping.start() + mapping.offset();
        int back = afterCall ? 1 : 0;
        OptionalLong inFile = file.map(code -> code.addressOf(offset - back)).orElse(OptionalLong.empty());
        CodePoint found = inFile.isPresent() ? file.orElseThrow().at(inFile.getAsLong() + back, afterCall) : null;
        Optional<Long> nextTry = file.isEmpty() ? codeFiles.nextTry(mapping) : Optional.empty();
        nextTry.ifPresent(space::tryAgainAt);
        point = found != null
                ? found.named(() -> named(found, address))
                : CodePoint.unread(
                        frame(address, Optional.empty(), mapping.path(), offset, offset),
                        mapping.path() + " cannot be read",
                        nextTry.isEmpty());
        space.known(afterCall).put(address, point);
        return point;
    }

    private static List<Frame> named(CodePoint point, long address) {
        List<Frame> frames = new ArrayList<>(point.frames().size());
        for (Frame f : point.frames()) {
            frames.add(new Frame(
                    address,
                    f.function(),
                    f.object(),
                    f.offset(),
                    f.functionOffset(),
                    f.file(),
                    f.line(),
                    f.inlined()));
        }
        return frames;
    }

    static Frame frame(long address, Optional<String> function, String object, long offset, long start) {
        return new Frame(
                address, function, Optional.of(object), offset, start, Optional.empty(), OptionalInt.empty(), false);
    }

    /** The code point at an address in code that was made at run time. */
    private CodePoint compiled(AddressSpace space, long address, boolean afterCall) {
        CodePoint known = space.jit.known(address);
        if (known != null) {
            return known;
        }
        boolean isJvm = space.mappings().stream().anyMatch(Mapping::isJvm);
        boolean hasFrames = !isJvm || files.preservesFramePointer(space.pid());
        Optional<PerfMap.Symbol> symbol = space.jit.at(afterCall ? address - 1 : address);
        long start = symbol.map(PerfMap.Symbol::start).orElse(address);
        Frame frame = frame(address, symbol.map(PerfMap.Symbol::name), "[jit]", address, start);
        Step step = symbol.filter(found -> found.name().startsWith(PYTHON_TRAMPOLINE))
                        .isPresent()
                ? PYTHON
                : BY_FRAME_POINTER;
        // A name that comes later may show it to be one of Python's.
        boolean isSettled = isJvm || symbol.isPresent();
        return space.jit.remember(
                address,
                hasFrames
                        ? CodePoint.compiled(frame, step, null, isSettled)
                        : CodePoint.compiled(frame, null, "Java frames need -XX:+PreserveFramePointer", true));
    }

    /** Updates a process's names before each of its stacks, since its compiler can reuse an address. */
    void refresh(AddressSpace space, long now) {
        space.moveTo(now);
        if (space.jit.movesTo(now)) {
            space.jit.reload();
        }
    }
}
