/** Which unit, container and pod a cgroup belongs to, by systemd's naming and by the container runtimes' own word. */
@NullMarked
package dev.dowse.service;

import org.jspecify.annotations.NullMarked;
