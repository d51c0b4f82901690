/** Makes a plan live, and keeps it so while events and processes are added and taken out. */
@NullMarked
package dev.dowse.capture;

import org.jspecify.annotations.NullMarked;
