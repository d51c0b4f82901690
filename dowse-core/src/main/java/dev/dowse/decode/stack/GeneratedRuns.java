package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;

/** Unwinds a stack in which runs of generated frames, which the BPF programs have walked, lie between native ones. */
final class GeneratedRuns {
    /** How much a runtime may push between noting its last frame and calling native code. */
    private static final int ANCHOR_SLACK = 128;

    private final Unwinder unwinder;
    private final WalkedFrames walked;
    private final StackCopy copy;

    GeneratedRuns(Unwinder unwinder, WalkedFrames walked, StackCopy copy) {
        this.unwinder = unwinder;
        this.walked = walked;
        this.copy = copy;
    }

    /** Leaves the stack in the unwinder. Unless the runs were walked by the right layout, they are marked as missing. */
    void unwind(AddressSpace space, boolean isRead) {
        if (!copy.has(Abi.STACK_WALKED)) {
            unwinder.unwind(copy, space);
            crossRuns(space, isRead);
        } else if (copy.layout() == 0) {
            unwinder.retrace(copy, space);
        } else {
            retrace(space, isRead);
        }
    }

    private void retrace(AddressSpace space, boolean isRead) {
        unwinder.clear();
        boolean afterCall = false;
        for (boolean goesOn = true; goesOn && walked.hasNext(); walked.skip()) {
            afterCall |= walked.kind() == Abi.FRAME_RESUME;
            if (walked.kind() == Abi.FRAME_NATIVE) {
                goesOn = unwinder.retrace(space, walked.code(), walked.place(), afterCall);
                afterCall = true;
            } else if (isRead) {
                addGenerated(space);
            } else if (walked.kind() == Abi.FRAME_BEGIN) {
                unwinder.cut = walked.whyMissing(false);
                goesOn = false;
            }
        }
    }

    /** Goes on from where the unwinder has stopped, through each run of generated frames and the native ones beyond. */
    private void crossRuns(AddressSpace space, boolean isRead) {
        while (unwinder.cut != null) {
            boolean hasArrived = unwinder.isAtGeneratedCode();
            while (walked.hasNext() && (walked.kind() != Abi.FRAME_BEGIN || walked.place() < unwinder.stackPointer())) {
                walked.skip();
            }
            String missing = walked.whyMissing(isRead);
            boolean hasRun = isRead && walked.hasNext();
            if (!hasRun || (hasArrived && !beginsHere() && walked.detail() != Abi.RUN_ANCHORED)) {
                unwinder.cut = hasArrived ? missing : unwinder.cut;
                return;
            }
            if (!hasArrived || !beginsHere()) {
                unwinder.add(walked.gap(hasArrived ? missing : unwinder.cut), 0);
            }
            unwinder.cut = missing;
            for (; walked.hasNext() && walked.kind() != Abi.FRAME_RESUME; walked.skip()) {
                addGenerated(space);
            }
            if (!walked.hasNext()) {
                return;
            }
            long place = walked.place();
            unwinder.resume(copy, space, walked.code(), place, place + Integer.toUnsignedLong(walked.detail()));
        }
    }

    private boolean beginsHere() {
        long distance = walked.place() - unwinder.stackPointer();
        return walked.detail() == Abi.RUN_ANCHORED
                ? distance <= ANCHOR_SLACK
                : distance == 0 && walked.code() == unwinder.instructionPointer();
    }

    private void addGenerated(AddressSpace space) {
        switch (walked.kind()) {
            case Abi.FRAME_BUILTIN -> unwinder.addWalked(space, walked.code(), walked.detail() != 0);
            case Abi.FRAME_GIVEN_UP -> unwinder.cut = walked.reason();
            default -> walked.addTo(unwinder);
        }
    }
}
