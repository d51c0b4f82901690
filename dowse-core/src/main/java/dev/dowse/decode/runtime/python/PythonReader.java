package dev.dowse.decode.runtime.python;

import dev.dowse.binary.elf.Exports;
import dev.dowse.decode.runtime.RuntimeReader;

/** Recognises CPython by what it exports, which stripping leaves. */
public final class PythonReader implements RuntimeReader {
    private static final String KNOWN = "3." + PythonLayout.OLDEST + " to 3." + PythonLayout.NEWEST + " with the GIL";

    @Override
    public boolean mayBeIn(String fileName) {
        return fileName.startsWith("libpython") || fileName.startsWith("python");
    }

    @Override
    public Finding examine(Loaded file) {
        Exports exports = file.exports();
        if (!exports.has("PyEval_EvalFrameEx") || !exports.has("PyCode_Type")) {
            return Nothing.OTHER;
        }
        // The version is exported from 3.11 on. The two before are known by functions that were new in them.
        int version = exports.find("Py_Version")
                .map(symbol -> file.contents().int32(symbol.start()) >>> Short.SIZE)
                .orElseGet(() -> exports.has("Py_NewRef") ? 0x30a : exports.has("PyFrame_GetBack") ? 0x309 : 0);
        String name = version == 0 ? "a Python before 3.9" : "Python " + (version >> 8) + "." + (version & 0xff);
        if (exports.has("_Py_DecRefShared") || exports.has("PyModule_Create2TraceRefs")) {
            String variant = exports.has("_Py_DecRefShared") ? "free-threaded " : "a reference-tracing ";
            return new Unsupported("Python", variant + name, KNOWN);
        }
        return PythonBuild.all().stream()
                .filter(build -> version == (3 << 8 | build.minor()))
                .<Finding>map(Supported::new)
                .findFirst()
                .orElseGet(() -> new Unsupported("Python", name, KNOWN));
    }
}
