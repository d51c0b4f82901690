/**
 * From a request to a plan: every name looked up, nothing attached. It needs no privileges beyond reading the files.
 * It uses {@code request}, {@code binary}, {@code process}, {@code syscall}, {@code stream}, {@code abi} and {@code sys}.
 */
@NullMarked
package dev.dowse.plan;

import org.jspecify.annotations.NullMarked;
