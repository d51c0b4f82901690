package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Collects what the BPF programs must copy for one syscall, and lays it out as a {@code struct plan}. */
public final class CopyPlan {
    record Rule(int operation, int subject, int count, int flags, int unit, int limit) {}

    private final int stringLimit;
    private final List<Rule> onEntry = new ArrayList<>();
    private final List<Rule> onExit = new ArrayList<>();
    private final int flags;
    private int command;
    private int commandMask;

    CopyPlan(int stringLimit, int flags) {
        this.stringLimit = stringLimit;
        this.flags = flags;
    }

    int stringLimit() {
        return stringLimit;
    }

    void onEntry(Rule rule) {
        onEntry.add(rule);
    }

    void onExit(Rule rule) {
        onExit.add(rule);
    }

    void hasVariants(int argument, int mask) {
        command = argument;
        commandMask = mask;
    }

    public void writeTo(ByteBuffer plans, int at) {
        plans.putShort(at + Abi.Plan.FLAGS, (short) flags);
        plans.putShort(at + Abi.Plan.COMMAND, (short) command);
        plans.putInt(at + Abi.Plan.COMMAND_MASK, commandMask);
        write(onEntry, plans, at + Abi.Plan.ON_ENTRY);
        write(onExit, plans, at + Abi.Plan.ON_EXIT);
    }

    private static void write(List<Rule> rules, ByteBuffer plans, int start) {
        if (rules.size() > Abi.PLAN_RULES) {
            throw new IllegalStateException("a plan has " + rules.size() + " rules; " + Abi.PLAN_RULES + " fit");
        }
        int at = start;
        for (Rule rule : rules) {
            plans.put(at + Abi.Rule.OPERATION, (byte) rule.operation())
                    .put(at + Abi.Rule.SUBJECT, (byte) rule.subject())
                    .put(at + Abi.Rule.COUNT, (byte) rule.count())
                    .put(at + Abi.Rule.FLAGS, (byte) rule.flags())
                    .putChar(at + Abi.Rule.UNIT, (char) rule.unit())
                    .putChar(at + Abi.Rule.LIMIT, (char) rule.limit());
            at += Abi.Rule.BYTES;
        }
    }
}
