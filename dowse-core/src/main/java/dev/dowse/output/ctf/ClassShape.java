package dev.dowse.output.ctf;

import dev.dowse.event.stream.Label;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The forms of an event's values so far, as a node in a tree of all that have been seen. Finding an event's class then
 * costs a comparison for each value, and allocates nothing.
 */
final class ClassShape {
    /** A step is one of these, a {@link Form.Simple}, or the shape of some of an array's elements. */
    enum Mark {
        ROOT,
        /** The context ends here. */
        FIELDS,
        STRUCT,
        ARRAY,
        END,
        CUT_END
    }

    private final @Nullable ClassShape parent;
    private final Object step;
    private final String name;
    private @Nullable ClassShape firstChild;
    private @Nullable ClassShape sibling;

    /** The class of the events that end at this node; negative until one has. */
    int classId = -1;

    ClassShape() {
        this(null, Mark.ROOT, "");
    }

    private ClassShape(@Nullable ClassShape parent, Object step, String name) {
        this.parent = parent;
        this.step = step;
        this.name = name;
    }

    @SuppressWarnings("ReferenceEquality") // Steps are unique, and names mostly are.
    ClassShape then(Object next, String field) {
        for (ClassShape child = firstChild; child != null; child = child.sibling) {
            if (child.step == next && (child.name == field || child.name.equals(field))) {
                return child;
            }
        }
        ClassShape added = new ClassShape(this, next, field);
        added.sibling = firstChild;
        firstChild = added;
        return added;
    }

    boolean beginsStruct() {
        return step == Mark.STRUCT;
    }

    EventClass toClass(EventClass.Subject subject) {
        Deque<ClassShape> path = path();
        List<Form.Member> context = members(path);
        return new EventClass(classId, subject, context, members(path));
    }

    private Deque<ClassShape> path() {
        Deque<ClassShape> path = new ArrayDeque<>();
        for (ClassShape at = this; at.parent != null; at = at.parent) {
            path.push(at);
        }
        return path;
    }

    /** Takes steps off the path, to the end of a list. */
    private static List<Form.Member> members(Deque<ClassShape> path) {
        List<Form.Member> members = new ArrayList<>();
        for (ClassShape at = path.poll();
                at != null && at.step != Mark.END && at.step != Mark.FIELDS;
                at = path.poll()) {
            Form form = at.step instanceof Form simple
                    ? simple
                    : at.step == Mark.STRUCT ? new Form.Struct(members(path)) : array(path);
            members.add(new Form.Member(new Label(at.name), form));
        }
        return members;
    }

    private static Form array(Deque<ClassShape> path) {
        List<Form> elements = new ArrayList<>();
        while (path.element().step instanceof ClassShape element) {
            elements.add(members(element.path()).getFirst().form());
            path.pop();
        }
        return new Form.Array(elements, path.pop().step == Mark.CUT_END);
    }
}
