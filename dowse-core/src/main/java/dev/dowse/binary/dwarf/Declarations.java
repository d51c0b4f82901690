package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.Die;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The variables, types and enumerators that one unit has outside its functions. */
final class Declarations {
    /** {@code owner} is an enumerator's type. */
    record Declared(String qualifiedName, int tag, Die die, Die owner) {}

    private final Unit.Language language;
    private final Map<String, List<Declared>> byName = new HashMap<>();
    private final Map<Die, String> qualifiers = new HashMap<>();
    private final Set<Die> imported = new HashSet<>();

    Declarations(Die root, Unit.Language language) {
        this.language = language;
        add(root, "", 0);
    }

    private void add(Die parent, String qualifier, int depth) {
        for (Die die = depth < Dw.MAX_DEPTH ? parent.child() : null; die != null; die = die.sibling()) {
            int tag = die.tag();
            if (tag == Dw.TAG_IMPORTED_UNIT) {
                Die unit = die.reference(Dw.AT_IMPORT);
                if (unit != null && imported.add(unit)) {
                    add(unit, qualifier, depth + 1);
                }
            } else if (tag == Dw.TAG_SUBPROGRAM || (tag == Dw.TAG_MEMBER && die.hasOwn(Dw.AT_DECLARATION))) {
                qualifiers.put(die, qualifier);
            } else if (tag == Dw.TAG_VARIABLE || tag == Dw.TAG_TYPEDEF || tag == Dw.TAG_ENUMERATOR) {
                qualifiers.put(die, qualifier);
                declare(die, tag, parent, qualifierOf(die));
            } else if (tag == Dw.TAG_NAMESPACE || tag == Dw.TAG_ENUMERATION || Dw.isAggregate(tag)) {
                String name = declare(die, tag, parent, qualifier);
                if (LibraryTypes.isKnownName(name)) {
                    qualifiers.put(die, qualifier);
                }
                if (tag == Dw.TAG_ENUMERATION || language == Unit.Language.CPP || language == Unit.Language.RUST) {
                    String inner = name.isEmpty() && tag == Dw.TAG_NAMESPACE ? "(anonymous namespace)" : name;
                    add(
                            die,
                            inner.isEmpty() || language == Unit.Language.C ? qualifier : qualifier + inner + "::",
                            depth + 1);
                }
            }
        }
    }

    private String declare(Die die, int tag, Die parent, String qualifier) {
        String name = die.text(Dw.AT_NAME);
        if (!name.isEmpty() && !die.hasOwn(Dw.AT_DECLARATION) && tag != Dw.TAG_NAMESPACE) {
            byName.computeIfAbsent(lastPart(name), key -> new ArrayList<>(1))
                    .add(new Declared(qualifier + name, tag, die, parent));
        }
        return name;
    }

    private static String lastPart(String name) {
        int template = name.indexOf('<');
        int end = template < 0 ? name.length() : template;
        return name.substring(Math.max(name.lastIndexOf(':', end), name.lastIndexOf('.', end)) + 1);
    }

    /** The namespaces and classes around an entry or its declaration, each followed by "::". */
    String qualifierOf(Die die) {
        Die declaration = die.reference(Dw.AT_SPECIFICATION);
        return qualifiers.getOrDefault(declaration == null ? die : declaration, "");
    }

    /** The declarations of exactly a name, and then those whose qualified names end in it. */
    List<Declared> named(String name) {
        return byName.getOrDefault(lastPart(name), List.of()).stream()
                .filter(declared -> Stream.of("::", ".", "/")
                        .anyMatch(separator -> (separator + declared.qualifiedName()).endsWith(separator + name)))
                .sorted(Comparator.comparing(
                        declared -> !declared.qualifiedName().equals(name)))
                .toList();
    }
}
