# Reads abi/*.h and writes a C program that prints their constants, offsets and sizes as Java.
# The compiler does the arithmetic, so the two languages cannot disagree.

function put(text) { printf "    puts(\"%s\");\n", text }
function constant(indent, name, value) {
    printf "    printf(\"%spublic static final int %s = %%d;\\n\", (int)(%s));\n", indent, name, value
}
function camel(name,    parts, count, i, result) {
    count = split(name, parts, "_")
    for (i = 1; i <= count; i++) result = result toupper(substr(parts[i], 1, 1)) substr(parts[i], 2)
    return result
}

BEGIN {
    print "#include <stddef.h>\n#include <stdio.h>\n#include \"abi.h\"\nint main(void)\n{"
    put("package dev.dowse.abi;\\n\\n/** Generated from src/main/bpf/abi.h: constants, and each field's offset. */")
    put("public final class Abi {\\n    private Abi() {}")
}
{ sub(/ *\/\/.*/, "") }
/^enum / { in_enum = 1; next }
/^struct / {
    structure = $2
    put("    public static final class " camel(structure) " {\\n        private " camel(structure) "() {}")
    constant("        ", "BYTES", "sizeof(struct " structure ")")
    next
}
/^}/ { if (structure) put("    }"); in_enum = 0; structure = ""; next }
in_enum && NF { sub(/,/, "", $1); constant("    ", $1, $1) }
structure && NF {
    field = $1 == "struct" ? $3 : $2
    sub(/[[;].*/, "", field)
    constant("        ", toupper(field), "offsetof(struct " structure ", " field ")")
}
END { put("}"); print "}" }
