package dev.dowse.plan;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One breakpoint, and all that it is for.
 *
 * @param index its place in the plan's list, which its cookie gives
 * @param name the function that it was first wanted for
 * @param offset the breakpoint's offset in the file; {@code semaphore} is a file offset too, or 0 for none
 * @param moved how many bytes it lies past the entry that it is for
 * @param waitsForLoad whether the kernel would raise the wrong copy of its semaphore while the file is being loaded
 * @param role one of the {@code ROLE_} constants
 * @param guard the routine that says whether the role applies
 * @param notesArrival whether it keeps the registers, for a probe further on in its function
 * @param schedules whether Go changes the status of a goroutine there
 * @param ownExits for the entry of a function that could change to the trampoline by itself, its exits
 */
public record Site(
        int index,
        String name,
        long offset,
        int moved,
        long semaphore,
        boolean waitsForLoad,
        List<Probe> probes,
        int role,
        int guard,
        boolean notesArrival,
        boolean schedules,
        boolean isStepped,
        boolean isGo,
        Optional<OwnExits> ownExits) {
    /**
     * The sites at which one function's calls end, by their indexes.
     *
     * @param returns sites that serve nothing else
     * @param entrants the entries of the other functions whose calls can end there, after a tail call to this one
     */
    public record OwnExits(Set<Integer> returns, Set<Integer> departures, Set<Integer> entrants) {}

    /** This site as it is numbered in a table in which so many others come before its plan's. */
    Site after(int others) {
        return new Site(
                others + index,
                name,
                offset,
                moved,
                semaphore,
                waitsForLoad,
                probes,
                role,
                guard,
                notesArrival,
                schedules,
                isStepped,
                isGo,
                Optional.empty());
    }

    public boolean opensCalls() {
        return probes.stream().anyMatch(Probe::opensCall);
    }
}
