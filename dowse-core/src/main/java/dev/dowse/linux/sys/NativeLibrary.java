package dev.dowse.linux.sys;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Calls the functions of one shared library.
 *
 * <p>Every function that dowse needs takes and returns only integers and pointers, and the calling convention lets a
 * function ignore extra ones. So one method handle serves them all, where linking one for each would cost milliseconds
 * apiece at start-up. An argument is a number, a boolean, a string, a direct buffer or null.
 */
@SuppressWarnings("restricted")
final class NativeLibrary {
    private static final int MAX_ARGUMENTS = 8;
    private static final MethodHandle CALL = link();
    private static final ThreadLocal<MemorySegment> ERRNO =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    private final String name;
    private final String debianPackage;
    private final @Nullable String elfutils;
    private final Map<String, MemorySegment> functions = new HashMap<>();
    private @Nullable SymbolLookup symbols;

    /**
     * A library that is part of elfutils, or needs it. The property names a folder with a build to use in place of the
     * host's.
     */
    static NativeLibrary withElfutils(String name, String debianPackage) {
        return new NativeLibrary(name, debianPackage, System.getProperty("dowse.elfutils"));
    }

    NativeLibrary(String name, String debianPackage) {
        this(name, debianPackage, null);
    }

    private NativeLibrary(String name, String debianPackage, @Nullable String elfutils) {
        this.elfutils = elfutils;
        this.name = name;
        this.debianPackage = debianPackage;
    }

    private static MethodHandle link() {
        MemoryLayout[] arguments = new MemoryLayout[MAX_ARGUMENTS];
        Arrays.fill(arguments, ValueLayout.JAVA_LONG);
        return Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(ValueLayout.JAVA_LONG, arguments),
                        Linker.Option.captureCallState("errno"),
                        Linker.Option.firstVariadicArg(1));
    }

    /** A process has one library of each name, so the chosen libelf has to be there before anything that needs one. */
    private SymbolLookup load() {
        if (elfutils == null || !Files.isDirectory(Path.of(elfutils))) {
            return SymbolLookup.libraryLookup(name, Arena.global());
        }
        SymbolLookup _ = SymbolLookup.libraryLookup(Path.of(elfutils, "libelf.so.1"), Arena.global());
        Path own = Path.of(elfutils, name);
        return SymbolLookup.libraryLookup(Files.exists(own) ? own.toString() : name, Arena.global());
    }

    synchronized MemorySegment find(String symbol) {
        if (symbols == null) {
            try {
                symbols = load();
            } catch (IllegalArgumentException e) {
                throw new SystemException("cannot load " + name + "; install it (on Debian: " + debianPackage + ")", e);
            }
        }
        MemorySegment found = functions.get(symbol);
        if (found == null) {
            found = symbols.find(symbol)
                    .orElseThrow(() -> new SystemException(name + " has no " + symbol + "; install a newer one"));
            functions.put(symbol, found);
        }
        return found;
    }

    long call(String function, @Nullable Object... arguments) {
        @Nullable Object[] kept = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        long[] a = new long[MAX_ARGUMENTS];
        for (int i = 0; i < arguments.length; i++) {
            if (kept[i] instanceof String text) {
                kept[i] = Memory.cString(text);
            }
            a[i] = register(kept[i]);
        }
        try {
            return new Bound(find(function)).call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
        } finally {
            Reference.reachabilityFence(kept);
        }
    }

    Bound bind(String function) {
        return new Bound(find(function));
    }

    /** One function, for calls that are too many to box their arguments. */
    record Bound(MemorySegment address) {
        static Bound at(long address) {
            return new Bound(MemorySegment.ofAddress(address));
        }

        long call(long a, long b, long c) {
            return call(a, b, c, 0, 0);
        }

        long call(long a, long b, long c, long d, long e) {
            return call(a, b, c, d, e, 0, 0, 0);
        }

        private long call(long a, long b, long c, long d, long e, long f, long g, long h) {
            try {
                return (long) CALL.invokeExact(address, ERRNO.get(), a, b, c, d, e, f, g, h);
            } catch (Throwable failure) {
                throw new LinkageError("cannot call the function at " + address, failure);
            }
        }
    }

    /** Calls a function that returns a negative int and sets errno when it fails; retries it after a signal. */
    int check(String operation, String function, @Nullable Object... arguments) {
        while (true) {
            int result = (int) call(function, arguments);
            if (result >= 0) {
                return result;
            }
            if (errno() != Errno.EINTR) {
                throw new SystemException("cannot " + operation, errno());
            }
        }
    }

    /** The errno that this thread's last call left. */
    static int errno() {
        return ERRNO.get().get(ValueLayout.JAVA_INT, 0);
    }

    private static long register(@Nullable Object argument) {
        if (argument instanceof Number number) {
            return number.longValue();
        }
        if (argument instanceof ByteBuffer buffer) {
            return Memory.addressOf(buffer);
        }
        if (argument instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        if (argument == null) {
            return 0;
        }
        throw new IllegalArgumentException("cannot pass a " + argument.getClass() + " to C");
    }
}
