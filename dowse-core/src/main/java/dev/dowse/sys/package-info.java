/** The only foreign calls: libc, libbpf and libelf. It uses no other package of dowse. */
@NullMarked
package dev.dowse.sys;

import org.jspecify.annotations.NullMarked;
