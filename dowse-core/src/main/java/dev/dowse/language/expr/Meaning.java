package dev.dowse.language.expr;

/** What an expression stands for: a typed value, or characters. */
public sealed interface Meaning permits Operand, Characters {}
