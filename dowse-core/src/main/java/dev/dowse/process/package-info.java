/** What /proc and the cgroup file system say of running processes. It uses no other package of dowse. */
@NullMarked
package dev.dowse.process;

import org.jspecify.annotations.NullMarked;
