package dev.dowse.binary.dwarf;

import static java.util.Objects.requireNonNull;

import dev.dowse.binary.demangle.SourceName;
import dev.dowse.language.expr.Type;
import dev.dowse.language.expr.Type.Struct.Passing;
import dev.dowse.linux.sys.Die;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a structure is passed to a function. Clang says, and for GCC it has to be told from the members. */
final class StructPassing {
    private static final int BY_REFERENCE = 4;
    private static final int BY_VALUE = 5;
    private static final int DEFAULTED_IN_CLASS = 1;

    private StructPassing() {}

    /** How a structure is passed, judged by its own member functions and alignment. */
    static Passing of(Die type) {
        List<Die> children = type.children();
        if (Stream.concat(Stream.of(type), children.stream())
                .anyMatch(die -> Dw.number(die, Dw.AT_ALIGNMENT) > Long.BYTES)) {
            return Passing.UNKNOWN;
        }
        List<Die> methods = children.stream()
                .filter(die -> die.tag() == Dw.TAG_SUBPROGRAM && !die.flag(Dw.AT_ARTIFICIAL))
                .toList();
        String name = methods.isEmpty() ? "" : SourceName.withoutTemplates(type.text(Dw.AT_NAME));
        Map<Boolean, List<Die>> copiers = methods.stream()
                .filter(method -> method.text(Dw.AT_NAME).equals(name) && takesAnother(type, method))
                .collect(Collectors.partitioningBy(
                        method -> Subprogram.parametersOf(method).size() == 2));
        List<Die> plain = requireNonNull(copiers.get(true));
        if (children.stream().anyMatch(die -> Dw.number(die, Dw.AT_VIRTUALITY) != 0)
                || methods.stream().anyMatch(method -> method.text(Dw.AT_NAME).startsWith("~") && isWritten(method))
                || plain.stream().anyMatch(StructPassing::isWritten)
                || (!plain.isEmpty() && plain.stream().allMatch(method -> method.flag(Dw.AT_DELETED)))) {
            return Passing.BY_ADDRESS;
        }
        // With defaults for its other parameters, which DWARF does not give, a constructor that takes more parameters
        // would copy too.
        return requireNonNull(copiers.get(false)).isEmpty() || !plain.isEmpty() ? Passing.USUAL : Passing.UNKNOWN;
    }

    private static boolean isWritten(Die method) {
        return Dw.number(method, Dw.AT_DEFAULTED) != DEFAULTED_IN_CLASS && !method.flag(Dw.AT_DELETED);
    }

    private static boolean takesAnother(Die type, Die constructor) {
        List<Die> parameters = Subprogram.parametersOf(constructor);
        Die first =
                parameters.size() < 2 ? null : Types.unwrapped(parameters.get(1).reference(Dw.AT_TYPE));
        return first != null
                && first.tag() != Dw.TAG_POINTER
                && type.equals(Types.unwrapped(first.reference(Dw.AT_TYPE)));
    }

    /** How a structure is passed once one more member is taken into account. */
    static Passing with(Passing whole, Type member) {
        boolean isWide = member instanceof Type.Opaque || (member instanceof Type.Real && member.size() > Long.BYTES);
        Passing own =
                member instanceof Type.Struct struct ? struct.passing() : isWide ? Passing.UNKNOWN : Passing.USUAL;
        return whole == Passing.BY_ADDRESS || own == Passing.BY_ADDRESS
                ? Passing.BY_ADDRESS
                : own == Passing.UNKNOWN ? own : whole;
    }

    /** How the compiler says that a structure is passed, which overrides what was inferred. */
    static Passing declared(Die type, Passing inferred) {
        return switch (Dw.number(type, Dw.AT_CALLING_CONVENTION)) {
            case BY_REFERENCE -> Passing.BY_ADDRESS;
            case BY_VALUE -> inferred == Passing.UNKNOWN ? inferred : Passing.USUAL;
            default -> inferred;
        };
    }
}
