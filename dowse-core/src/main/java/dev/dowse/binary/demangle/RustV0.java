package dev.dowse.binary.demangle;

import static dev.dowse.binary.demangle.RustV0Reader.require;

import dev.dowse.binary.demangle.RustV0Reader.Malformed;
import java.util.Optional;

/**
 * The paths and types of Rust's v0 mangling.
 *
 * <p>Generic arguments are written {@code f<T>}, not {@code f::<T>}, as in legacy symbols and in C++.
 */
final class RustV0 {
    private static final int MAX_LIFETIMES = 1000;

    private final RustV0Reader in;
    private final RustV0Constants constants;
    private int boundLifetimes;

    private RustV0(String symbol) {
        in = new RustV0Reader(symbol.substring("_R".length()));
        constants = new RustV0Constants(in, this::path);
    }

    static Optional<String> decode(String symbol) {
        try {
            return symbol.startsWith("_R") ? Optional.of(new RustV0(symbol).symbol()) : Optional.empty();
        } catch (Malformed e) {
            return Optional.empty();
        }
    }

    private String symbol() {
        String name = path();
        if (!in.isDone()) {
            path(); // the crate that instantiated the symbol
        }
        require(in.isDone() && !name.isEmpty());
        return name;
    }

    private String path() {
        in.enter();
        return in.leave(
                switch (in.next()) {
                    case 'C' -> {
                        in.tagged('s');
                        yield in.identifier();
                    }
                    case 'M' -> {
                        skipPlaceOfImpl();
                        yield RustImpl.inherent(type());
                    }
                    case 'X' -> {
                        skipPlaceOfImpl();
                        yield RustImpl.ofTrait(type(), path());
                    }
                    case 'Y' -> RustImpl.ofTrait(type(), path());
                    case 'N' -> nestedPath();
                    case 'I' -> path() + "<" + in.list(", ", this::genericArgument) + ">";
                    case 'B' -> in.follow(this::path);
                    default -> throw new Malformed();
                });
    }

    private void skipPlaceOfImpl() {
        in.tagged('s');
        path();
    }

    private String nestedPath() {
        char namespace = in.next();
        String parent = path();
        long index = in.tagged('s');
        String name = in.identifier();
        if (namespace >= 'a' && namespace <= 'z') {
            return name.isEmpty() ? parent : parent + "::" + name;
        }
        require(namespace >= 'A' && namespace <= 'Z');
        String kind =
                switch (namespace) {
                    case 'C' -> "closure";
                    case 'S' -> "shim";
                    default -> String.valueOf(namespace);
                };
        return parent + "::{" + kind + (name.isEmpty() ? "" : ":" + name) + "#" + Long.toUnsignedString(index) + "}";
    }

    private String genericArgument() {
        return in.take('L') ? lifetime(in.base62()) : typeOrConstant();
    }

    private String typeOrConstant() {
        return in.take('K') ? constants.argument() : type();
    }

    private String type() {
        if ("CMXYNI".indexOf(in.peek()) >= 0) {
            return path();
        }
        in.enter();
        char tag = in.next();
        return in.leave(
                switch (tag) {
                    case 'A' -> "[" + type() + "; " + constants.value() + "]";
                    case 'S' -> "[" + type() + "]";
                    case 'T' -> in.tuple(this::type);
                    case 'R' -> reference() + type();
                    case 'Q' -> reference() + "mut " + type();
                    case 'P' -> "*const " + type();
                    case 'O' -> "*mut " + type();
                    case 'F' -> functionType();
                    case 'D' -> traitObject();
                    case 'W' -> type() + " is " + constants.pattern();
                    case 'B' -> in.follow(this::type);
                    default -> basicType(tag);
                });
    }

    private static String basicType(char tag) {
        return switch (tag) {
            case 'a' -> "i8";
            case 'b' -> "bool";
            case 'c' -> "char";
            case 'd' -> "f64";
            case 'e' -> "str";
            case 'f' -> "f32";
            case 'h' -> "u8";
            case 'i' -> "isize";
            case 'j' -> "usize";
            case 'l' -> "i32";
            case 'm' -> "u32";
            case 'n' -> "i128";
            case 'o' -> "u128";
            case 'p' -> "_";
            case 's' -> "i16";
            case 't' -> "u16";
            case 'u' -> "()";
            case 'v' -> "...";
            case 'x' -> "i64";
            case 'y' -> "u64";
            case 'z' -> "!";
            default -> throw new Malformed();
        };
    }

    private String reference() {
        long index = in.take('L') ? in.base62() : 0;
        return index == 0 ? "&" : "&" + lifetime(index) + " ";
    }

    private String functionType() {
        int outer = boundLifetimes;
        StringBuilder text = new StringBuilder(binder());
        if (in.take('U')) {
            text.append("unsafe ");
        }
        if (in.take('K')) {
            String abi = in.take('C') ? "C" : in.identifier().replace('_', '-');
            text.append("extern \"").append(abi).append("\" ");
        }
        text.append("fn(").append(in.list(", ", this::type)).append(')');
        if (!in.take('u')) {
            text.append(" -> ").append(type());
        }
        boundLifetimes = outer;
        return text.toString();
    }

    private String traitObject() {
        int outer = boundLifetimes;
        String bounds = "dyn " + binder() + in.list(" + ", this::traitWithBindings);
        boundLifetimes = outer;
        require(in.take('L'));
        long index = in.base62();
        return index == 0 ? bounds : bounds + " + " + lifetime(index);
    }

    /** Bindings join the trait's own arguments: {@code Fn<(u8,), Output = bool>}. */
    private String traitWithBindings() {
        String trait = path();
        while (in.take('p')) {
            in.enter();
            String opened = trait.endsWith(">") ? trait.substring(0, trait.length() - 1) + ", " : trait + "<";
            trait = in.leave(opened + in.identifier() + " = " + typeOrConstant() + ">");
        }
        return trait;
    }

    private String binder() {
        long count = in.tagged('G');
        if (count == 0) {
            return "";
        }
        require(count > 0 && count <= MAX_LIFETIMES);
        StringBuilder text = new StringBuilder("for<");
        for (int i = 0; i < count; i++) {
            boundLifetimes++;
            text.append(i == 0 ? "" : ", ").append(lifetime(1));
        }
        return text.append("> ").toString();
    }

    /** An index counts back from the lifetime that was bound last; zero is an erased one. */
    private String lifetime(long index) {
        if (index == 0) {
            return "'_";
        }
        require(index > 0 && index <= boundLifetimes);
        long level = boundLifetimes - index;
        return level < 26 ? "'" + (char) ('a' + level) : "'_" + level;
    }
}
