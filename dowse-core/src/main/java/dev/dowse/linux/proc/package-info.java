/** What /proc and the cgroup file system say of running processes. */
@NullMarked
package dev.dowse.linux.proc;

import org.jspecify.annotations.NullMarked;
