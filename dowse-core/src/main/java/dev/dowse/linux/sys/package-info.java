/** The only foreign calls: libc, libbpf, elfutils and libstdc++. */
@NullMarked
package dev.dowse.linux.sys;

import org.jspecify.annotations.NullMarked;
