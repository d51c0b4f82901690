package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Optional;

/** The demangler of the C++ runtime. */
public final class Cxxabi {
    private static final String DEMANGLE = "__cxa_demangle";
    private static final NativeLibrary RUNTIME = new NativeLibrary("libstdc++.so.6", "libstdc++6");
    private static final boolean INSTALLED = isInstalled();

    /** The buffer for a symbol. It is reused, since a direct buffer costs about as much as demangling does. */
    private static final ByteBuffer SYMBOL = Memory.allocate(1 << 14);

    private Cxxabi() {}

    private static boolean isInstalled() {
        try {
            RUNTIME.find(DEMANGLE);
            return true;
        } catch (SystemException e) {
            return false;
        }
    }

    /**
     * Demangles a symbol. Empty if libstdc++ is missing or refuses the symbol, as it does any of more than 1024 bytes.
     */
    public static synchronized Optional<String> demangle(String symbol) {
        // Without the prefix the input is read as a type, and a C function named f would become "float".
        if (!INSTALLED || !symbol.startsWith("_Z") || symbol.indexOf('\0') >= 0) {
            return Optional.empty();
        }
        byte[] bytes = symbol.getBytes(UTF_8);
        if (bytes.length >= SYMBOL.capacity()) {
            return Optional.empty();
        }
        SYMBOL.put(0, bytes).put(bytes.length, (byte) 0);
        long text = RUNTIME.call(DEMANGLE, SYMBOL, null, null, null);
        if (text == 0) {
            return Optional.empty();
        }
        try {
            return Optional.of(Memory.stringAt(text));
        } finally {
            Libc.C.call("free", text);
        }
    }
}
