package dev.dowse.event.profile;

import dev.dowse.event.Frame;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Whose code a frame is, as far as its names tell. */
public enum Provenance {
    /** The C library and its like, or a frame that only marks a gap or a runtime's work. */
    SYSTEM,
    /** The standard library of the frame's language, or the JVM. */
    STANDARD_LIBRARY,
    /** A package that pip or npm has installed. */
    PACKAGE,
    PROGRAM;

    private static final Predicate<String> SYSTEM_OBJECT = Pattern.compile(
                    "(libc|libm|libpthread|librt|libdl|libgcc_s|libstdc\\+\\+|libc\\+\\+)[.-].*|ld-.*|\\[vdso]")
            .asMatchPredicate();

    /** The C library's functions in a program that is linked statically. */
    private static final Predicate<String> SYSTEM_FUNCTION = Pattern.compile(
                    "(__|_IO_|pthread_|sem_|futex_wait|lll_|do_futex_wait).*|(clock_nano|nano|u)?sleep"
                            + "|_start|syscall|sccp|read|write|p?poll|p?select|epoll_p?wait")
            .asMatchPredicate();

    private static final Predicate<String> NATIVE_LIBRARY = Pattern.compile(
                    "<?(std|core|alloc)::.*|_cgo_.*|.*\\._Cfunc_.*"
                            + "|(runtime|internal|syscall|sync|os|net|io|time|bufio|context|crypto|database|fmt)[./].*")
            .asMatchPredicate();

    private static final Predicate<String> JVM_OBJECT =
            Pattern.compile("lib(jvm|jli|java|jimage|nio)\\.so").asMatchPredicate();
    private static final Predicate<String> JAVA_LIBRARY =
            Pattern.compile("^(java|javax|jdk|sun|com\\.sun)\\.(?!tools\\.)").asPredicate();
    private static final Predicate<String> PYTHON_LIBRARY =
            Pattern.compile("/lib(64)?/python3\\.\\d+t?/|^<(frozen |shim>)").asPredicate();
    private static final Predicate<String> INSTALLED =
            Pattern.compile("/(site-packages|dist-packages|node_modules)/").asPredicate();

    /** The usual clients and mappers, in the languages whose frames do not say what is a package. */
    private static final Predicate<String> CLIENT_LIBRARY = Pattern.compile(
                    "^(lib(ssl|crypto|pq|mariadb|mysqlclient|hiredis|curl|resolv)[.-]"
                            + "|github\\.com/(lib/pq|jackc|go-sql-driver|redis|go-redis|gomodule|jmoiron)|gorm\\.io/"
                            + "|org\\.(postgresql|mariadb|hibernate|springframework|apache|jooq)\\.|com\\.(mysql|zaxxer)\\."
                            + "|redis\\.clients\\.|io\\.(lettuce|netty)\\.|ok(http3|io)\\.)")
            .asPredicate();

    public static Provenance of(Frame frame) {
        String function = frame.function().orElse("");
        String file = frame.file().orElse("");
        if (isMarker(frame)) {
            return SYSTEM;
        }
        return switch (frame.runtime().orElse("")) {
            case "java" -> JAVA_LIBRARY.test(function) ? STANDARD_LIBRARY : PROGRAM;
            case "python" -> INSTALLED.test(file) ? PACKAGE : PYTHON_LIBRARY.test(file) ? STANDARD_LIBRARY : PROGRAM;
            case "node" ->
                INSTALLED.test(file)
                        ? PACKAGE
                        : file.isEmpty() || file.startsWith("node:") ? STANDARD_LIBRARY : PROGRAM;
            default ->
                frame.module().filter(SYSTEM_OBJECT).isPresent() || SYSTEM_FUNCTION.test(function)
                        ? SYSTEM
                        : NATIVE_LIBRARY.test(function) || isOfJvm(frame) ? STANDARD_LIBRARY : PROGRAM;
        };
    }

    /** Whether a frame is the JVM's native code, or its launcher's. */
    public static boolean isOfJvm(Frame frame) {
        return frame.module().filter(JVM_OBJECT).isPresent();
    }

    private static boolean isMarker(Frame frame) {
        return frame.runtimeWork().isPresent() || isGap(frame);
    }

    /** Whether a frame stands for frames that are missing. */
    public static boolean isGap(Frame frame) {
        return frame.function().filter(name -> name.startsWith("<gap: ")).isPresent();
    }

    /** Whether the code is the program's, or that of a package that it has brought along. */
    public boolean isOwn() {
        return this == PROGRAM || this == PACKAGE;
    }

    /**
     * The index of the program's own frame, from which a profile shows a stack. It is the innermost that is the program's;
     * failing that a package's, a standard library's, or any. In a stack that has Java, Python or JavaScript, it is one of
     * those. Empty if there are no frames.
     */
    public static Optional<Integer> ownFrameIn(List<Frame> frames) {
        Predicate<Frame> counts = ofProgramsLanguage(frames);
        // A module's top level may be only the launcher of a program that is itself installed as a package.
        return first(
                        frames,
                        counts.and(
                                frame -> of(frame) == PROGRAM && !frame.label().equals("<module>")))
                .or(() -> first(frames, counts.and(frame -> of(frame).isOwn())))
                .or(() -> first(frames, counts.and(frame -> of(frame) != SYSTEM)))
                .or(() -> first(frames, _ -> true));
    }

    /** The innermost frame that is the program's own, and not that of a client library or of TLS. */
    public static Optional<Frame> callerIn(List<Frame> frames) {
        List<Frame> outside = frames.stream()
                .dropWhile(frame -> of(frame) != PROGRAM
                        || CLIENT_LIBRARY.test(frame.label())
                        || frame.module().filter(CLIENT_LIBRARY).isPresent())
                .toList();
        List<Frame> wanted = outside.isEmpty() ? frames : outside;
        return ownFrameIn(wanted).map(wanted::get);
    }

    /** The frames through which the innermost code of the program or a package has called its libraries. */
    static List<Frame> librariesIn(List<Frame> frames) {
        Predicate<Frame> isOwn =
                ofProgramsLanguage(frames).and(frame -> of(frame).isOwn());
        return frames.subList(0, first(frames, isOwn).orElse(frames.size()));
    }

    /** Takes the frames that a runtime runs if there are any, and otherwise all. */
    static Predicate<Frame> ofProgramsLanguage(List<Frame> frames) {
        boolean hasRuntime = frames.stream().anyMatch(frame -> frame.runtime().isPresent());
        return frame -> frame.runtime().isPresent() == hasRuntime;
    }

    private static Optional<Integer> first(List<Frame> frames, Predicate<Frame> wanted) {
        return IntStream.range(0, frames.size())
                .filter(index -> wanted.test(frames.get(index)))
                .boxed()
                .findFirst();
    }
}
