package dev.dowse.binary.dwarf;

import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Type;
import dev.dowse.linux.sys.Die;
import java.util.List;
import java.util.Optional;

/**
 * Clang leaves it to libstdc++'s own debug information to describe std::string, or a part of it. Its ABI fixes the
 * layout.
 */
final class LibraryTypes {
    private static final String STRING = "basic_string<char, std::char_traits<char>, std::allocator<char> >";
    private static final int STRING_SIZE = 32;

    private LibraryTypes() {}

    static boolean isKnownName(String name) {
        return name.equals(STRING);
    }

    static Optional<Type> of(DebugInfo info, Die type, String name) {
        if (!isKnownName(type.text(Dw.AT_NAME))
                || info.units().stream()
                        .noneMatch(unit -> unit.declarations().qualifierOf(type).equals("std::__cxx11::"))) {
            return Optional.empty();
        }
        Type text = new Type.Whole("char", 1, true, Type.Whole.Use.CHARACTER).pointer();
        Type holder = new Type.Struct(
                "_Alloc_hider", Long.BYTES, List.of(new Type.Member("_M_p", text, 0, 0)), Type.Struct.Passing.USUAL);
        return Optional.of(new Type.Struct(
                name,
                STRING_SIZE,
                List.of(
                        new Type.Member("_M_dataplus", holder, 0, 0),
                        new Type.Member("_M_string_length", CTypes.whole("size_t", Long.BYTES, false), Long.SIZE, 0)),
                Type.Struct.Passing.BY_ADDRESS));
    }
}
