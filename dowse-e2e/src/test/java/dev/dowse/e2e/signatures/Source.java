package dev.dowse.e2e.signatures;

import dev.dowse.e2e.signatures.Signatures.DataType;
import dev.dowse.e2e.signatures.Signatures.Function;
import dev.dowse.e2e.signatures.Signatures.Leaf;
import dev.dowse.e2e.signatures.Signatures.Pair;
import dev.dowse.e2e.signatures.Signatures.Parameter;
import dev.dowse.e2e.signatures.Signatures.Result;
import dev.dowse.e2e.signatures.Signatures.Scalar;
import dev.dowse.e2e.signatures.Signatures.Struct;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes the functions as a program that calls each of them. In every dialect it computes the same. */
public final class Source {
    public enum Dialect {
        C,
        RUST,
        /** C that prints each number of each call, as "FUNCTION CALL POINTER VALUE". Printing uses them all. */
        ACCOUNT
    }

    private static final String C_START = """
            #include <stdio.h>
            typedef signed char i8; typedef unsigned char u8; typedef short i16; typedef unsigned short u16;
            typedef int i32; typedef unsigned u32; typedef long i64; typedef unsigned long u64;
            typedef _Bool bool; typedef float f32; typedef double f64;
            volatile u64 sink, zero;
            #define keep(n) (sink = (n))
            #define hidden(n) ((n) ^ zero)
            __attribute__((weak)) void elsewhere(void) { sink = 1; }
            """;

    private static final String RUST_START = """
            #![allow(warnings)]
            static mut SINK: u64 = 0;
            static ZERO: u64 = 0;
            #[inline(always)] fn keep(n: u64) { unsafe { std::ptr::write_volatile(&mut SINK, n) } }
            #[inline(always)] fn hidden(n: u64) -> u64 { n ^ unsafe { std::ptr::read_volatile(&ZERO) } }
            fn elsewhere() { keep(std::process::id() as u64) }
            """;

    private final StringBuilder text = new StringBuilder();
    private final Dialect dialect;
    private final boolean isRust;

    private Source(Dialect dialect) {
        this.dialect = dialect;
        this.isRust = dialect == Dialect.RUST;
    }

    public static String of(Signatures signatures, Dialect dialect) {
        Source source = new Source(dialect);
        source.line(source.isRust ? RUST_START : C_START);
        signatures.structs.forEach(source::declare);
        signatures.functions.forEach(source::define);
        signatures.functions.forEach(source::call);
        source.line(source.isRust ? "fn main() {" : "int main(void) {");
        signatures.functions.forEach(function -> source.line("call_" + function.name() + "();"));
        return source.line("}").toString();
    }

    private StringBuilder line(String line) {
        return text.append(line).append('\n');
    }

    private static String list(int count, String separator, IntFunction<String> item) {
        return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining(separator));
    }

    private static String name(DataType type) {
        return switch (type) {
            case Scalar scalar -> scalar.name().toLowerCase(Locale.ROOT);
            case Struct struct -> struct.name();
            case Pair(Scalar element) -> "[" + name(element) + "; 2]";
        };
    }

    private String typed(String variable, DataType type) {
        if (isRust) {
            return variable + ": " + name(type);
        }
        return type instanceof Pair(Scalar element) ? typed(variable + "[2]", element) : name(type) + " " + variable;
    }

    private void let(String variable, DataType type, String value) {
        line((isRust ? "let mut " : "") + typed(variable, type) + " = " + value + ";");
    }

    private String cast(String value, Scalar type) {
        return isRust ? "((" + value + ") as " + name(type) + ")" : "((" + name(type) + ")(" + value + "))";
    }

    private String literal(long number) {
        return number + (isRust ? "u64" : "ul");
    }

    private String times(String value, long factor) {
        return isRust ? value + ".wrapping_mul(" + literal(factor) + ")" : value + " * " + literal(factor);
    }

    private String word(String owner, Leaf leaf) {
        return cast(cast(owner + leaf.path(), Scalar.I64), Scalar.U64);
    }

    /** Each leaf is made from the high bits of a word. */
    private String value(DataType type, Iterator<String> words) {
        return switch (type) {
            case Scalar.BOOL -> "((" + words.next() + ") / 1024 % 2 != 0)";
            case Scalar real when real.isReal() -> cast("(" + words.next() + ") >> 48", real);
            case Scalar.I64, Scalar.U64 -> cast(words.next(), (Scalar) type);
            case Scalar narrow -> cast("(" + words.next() + ") >> 24", narrow);
            case Pair(Scalar element) ->
                (isRust ? "[%s]" : "{%s}").formatted(list(2, ", ", _ -> value(element, words)));
            case Struct struct ->
                (isRust ? struct.name() : "") + "{"
                        + list(
                                struct.fields().size(),
                                ", ",
                                i -> (isRust ? "m" + i + ": " : "")
                                        + value(struct.fields().get(i), words))
                        + "}";
        };
    }

    private void declare(Struct struct) {
        String fields = list(
                struct.fields().size(), " ", i -> typed("m" + i, struct.fields().get(i)) + (isRust ? "," : ";"));
        line((isRust ? "#[derive(Clone, Copy)] pub struct %1$s { %2$s }" : "typedef struct { %2$s } %1$s;")
                .formatted(struct.name(), fields));
    }

    private void define(Function function) {
        List<Parameter> parameters = function.parameters();
        String head = function.name() + "("
                + list(
                        parameters.size(),
                        ", ",
                        i -> typed("p" + i, parameters.get(i).type())) + ")";
        String returned = function.result().stream()
                .map(result -> name(result.type()))
                .findFirst()
                .orElse(isRust ? "()" : "void");
        line(
                isRust
                        ? "#[inline(never)] " + (function.isLocal() ? "" : "pub ") + "fn " + head + " -> " + returned
                                + " {"
                        : "__attribute__((noinline)) " + (function.isLocal() ? "static " : "") + returned + " "
                                + head.replace("()", "(void)") + " {");
        // No two functions are alike, so none are merged.
        let("hash", Scalar.U64, "hidden(" + literal(function.name().hashCode()) + ")");
        line(function.isLeaf() ? "" : "elsewhere();");
        for (int i = 0; i < parameters.size(); i++) {
            for (Leaf leaf : parameters.get(i).used()) {
                line("hash = " + times("hash", 1_000_003) + " ^ " + word("p" + i, leaf) + ";");
            }
        }
        line("keep(hash);");
        for (Result result : function.result()) {
            Iterator<String> words = result.factors().stream()
                    .map(factor -> result.isConstant() ? literal(factor) : times("hash", factor))
                    .iterator();
            let("result", result.type(), value(result.type(), words));
            line("return result;");
        }
        line("}");
    }

    private void call(Function function) {
        List<Parameter> parameters = function.parameters();
        String caller = "call_" + function.name();
        line(
                isRust
                        ? "#[inline(never)] fn " + caller + "() -> i32 {"
                        : "__attribute__((noinline)) int " + caller + "(void) {");
        for (int call = 0; call < Signatures.CALLS; call++) {
            line("{");
            for (int i = 0; i < parameters.size(); i++) {
                Parameter parameter = parameters.get(i);
                Iterator<String> words = parameter.numbers().get(call).stream()
                        .map(number -> parameter.isConstant() ? literal(number) : "hidden(" + literal(number) + ")")
                        .iterator();
                let("p" + i, parameter.type(), value(parameter.type(), words));
                account(function.name() + " " + call + " /args/p" + i, "p" + i, parameter.type());
            }
            String invocation = function.name() + "(" + list(parameters.size(), ", ", i -> "p" + i) + ")";
            line(function.result().isEmpty() ? invocation + ";" : "");
            for (Result result : function.result()) {
                let("result", result.type(), invocation);
                result.used().forEach(leaf -> line("keep(" + word("result", leaf) + ");"));
                account(function.name() + " " + call + " /ret", "result", result.type());
            }
            line("}");
        }
        // A result of the caller's own competes for the register.
        line("return 7; }");
    }

    private void account(String place, String variable, DataType type) {
        for (Leaf leaf : dialect == Dialect.ACCOUNT ? Signatures.leaves(type) : List.<Leaf>of()) {
            String pointer = leaf.path().replaceAll("[.\\[]", "/").replace("]", "");
            String value = variable + leaf.path();
            line("printf(\"" + place + pointer
                    + switch (leaf.type()) {
                        case BOOL -> " %s\\n\", " + value + " ? \"true\" : \"false\"";
                        case F32, F64 -> " %.1f\\n\", " + value;
                        case U64 -> " %lu\\n\", " + value;
                        default -> " %ld\\n\", " + cast(value, Scalar.I64);
                    }
                    + ");");
        }
    }
}
