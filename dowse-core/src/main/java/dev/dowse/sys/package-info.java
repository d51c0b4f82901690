/** The only foreign calls: libc, libbpf, elfutils and libstdc++. It uses no other package of dowse. */
@NullMarked
package dev.dowse.sys;

import org.jspecify.annotations.NullMarked;
