package dev.dowse.plan.place;

import dev.dowse.arch.Architecture;
import dev.dowse.binary.dwarf.Variables;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.wording.Suggestions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What expressions can name at one place. */
public final class PlaceNames implements Names {
    private final Inspection file;
    private final Place place;
    private final boolean returns;
    private final Term bias;
    private final Variables variables;
    private final Optional<KnownSignatures.Signature> signature;

    /** {@code site} is the address of the breakpoint. */
    public PlaceNames(Inspection file, Place place, long site, boolean returns) {
        this.file = file;
        this.place = place;
        this.returns = returns;
        this.bias = Term.Input.IP.plus(-site);
        this.variables = new Variables(file.debug(), file.code(), place.spot(), bias);
        this.signature = place.kind() == Place.Kind.ENTRY
                ? Stream.concat(
                                Stream.of(place.name()),
                                file.file().functions().startingAt(place.address()).stream()
                                        .map(FunctionSymbol::name))
                        // OpenSSL is often linked into a program, and its names are its own.
                        .filter(name -> file.isLibc() || name.startsWith("SSL_"))
                        .flatMap(name -> KnownSignatures.of(name).stream())
                        .findFirst()
                : Optional.empty();
    }

    /** The values to show if none are asked for. */
    public SequencedMap<String, Operand> usual() {
        SequencedMap<String, Operand> values = new LinkedHashMap<>();
        int arguments = place.marker().map(marker -> marker.arguments().size()).orElse(0);
        IntStream.range(0, arguments)
                .forEach(i -> values.put("arg" + i, argument(i).orElseThrow()));
        parameterNames().forEach(name -> values.put(name, local(name).orElseThrow()));
        return values;
    }

    @Override
    public List<String> parameterNames() {
        if (place.source().isPresent() || (place.kind() != Place.Kind.ENTRY && place.kind() != Place.Kind.INLINED)) {
            return List.of();
        }
        return List.copyOf(
                variables.describesFunction() || signature.isEmpty()
                        ? variables.parameterNames()
                        : signature.get().parameters().keySet());
    }

    List<String> localNames() {
        return variables.localNames();
    }

    /** The function's prototype as text; empty if its types are not known. */
    Optional<String> signature() {
        return variables.describesFunction()
                ? place.spot().instance().map(instance -> instance.function().signature(place.name()))
                : signature.map(KnownSignatures.Signature::text);
    }

    @Override
    public Optional<Operand> local(String name) {
        return variables
                .local(name)
                .or(() -> signature.flatMap(known -> parameter(known, name)))
                .map(Operand::onEntry);
    }

    private static Optional<Operand> parameter(KnownSignatures.Signature signature, String name) {
        List<Type> types = List.copyOf(signature.parameters().values());
        int index = List.copyOf(signature.parameters().keySet()).indexOf(name);
        return index < 0
                ? Optional.empty()
                : Optional.of(new Operand(
                        types.get(index),
                        Architecture.HOST.parameters(types, signature.result()).get(index)));
    }

    @Override
    public Optional<Operand> global(String name) {
        return variables.global(name);
    }

    @Override
    public Optional<Type> type(String name) {
        return variables.type(name);
    }

    @Override
    public Optional<Operand> argument(int index) {
        if (place.marker().isPresent()) {
            List<String> arguments = place.marker().get().arguments();
            return index < arguments.size()
                    ? Optional.of(MarkerArguments.operand(arguments.get(index), file.file(), bias))
                    : Optional.empty();
        }
        if (place.kind() == Place.Kind.INLINED) {
            return Optional.of(Operand.missing("an inlined copy has no argument registers"));
        }
        List<Integer> registers = Architecture.HOST.argumentRegisters(file.isGoCode(place.address()));
        if (index < registers.size()) {
            return Optional.of(Operand.of(CTypes.UNTYPED, Architecture.HOST.register(registers.get(index))));
        }
        Term slot = new Term.Input(Architecture.HOST.stackPointer())
                .plus(Architecture.HOST.bytesPushedByCall() + (long) (index - registers.size()) * Long.BYTES);
        return Optional.of(new Operand(CTypes.UNTYPED, Storage.at(slot)).onEntry())
                .filter(onStack -> place.kind() == Place.Kind.ENTRY);
    }

    @Override
    public Optional<Operand> result() {
        if (!returns) {
            return Optional.empty();
        }
        if (variables.describesFunction()) {
            return Optional.of(variables.result());
        }
        Type type = signature.map(KnownSignatures.Signature::result).orElse(CTypes.UNTYPED);
        return Optional.of(new Operand(type, Architecture.HOST.result(type)));
    }

    @Override
    public String advice(String name) {
        if (place.marker().isPresent() && name.matches("arg\\d+")) {
            int count = place.marker().get().arguments().size();
            return place.name() + " has " + count + (count == 1 ? " argument" : " arguments") + ", counted from arg0";
        }
        List<String> known = new ArrayList<>(localNames());
        signature.ifPresent(libc -> known.addAll(libc.parameters().keySet()));
        if (known.isEmpty() && !variables.describesFunction()) {
            return file.debug().isEmpty()
                    ? "use arg0, arg1 and so on, since " + file.name() + " has no debug information"
                            + file.withoutDebugInfo()
                    : "use arg0, arg1 and so on, since the debug information does not describe " + place.name();
        }
        return Suggestions.orElse(
                name,
                known,
                place.name()
                        + (known.isEmpty()
                                ? " has no variables"
                                : " has "
                                        + String.join(
                                                ", ", known.stream().distinct().toList())));
    }

    @Override
    public Optional<RegisterNames> registers() {
        return Optional.of(Architecture.HOST);
    }
}
