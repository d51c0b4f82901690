package dev.dowse.output.ctf;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;

/** Makes a request again from the fields that it has described. */
final class StoredRequest {
    /** The fields that are not among a request's details. */
    private static final Set<String> OWN = Set.of(
            "protocol",
            "role",
            "name",
            "status",
            "duration_ns",
            "elapsed_ns",
            "unfinished",
            "peer",
            "id",
            "parent",
            "folded",
            "children");

    private StoredRequest() {}

    static Event.Request read(Origin origin, StoredFields fields) throws Damage {
        SequencedMap<String, Value> details = new LinkedHashMap<>(fields.values());
        details.keySet().removeAll(OWN);
        return new Event.Request(
                origin,
                fields.amount("id"),
                fields.has("parent") ? OptionalLong.of(fields.amount("parent")) : OptionalLong.empty(),
                fields.symbol("protocol"),
                fields.symbol("role").equals(Event.Request.Role.SERVER.label())
                        ? Event.Request.Role.SERVER
                        : Event.Request.Role.CLIENT,
                fields.text("name"),
                Optional.ofNullable(fields.values().get("status")),
                fields.text("peer"),
                fields.amount(fields.has("unfinished") ? "elapsed_ns" : "duration_ns"),
                fields.optionalText("unfinished"),
                new Value.Struct(details),
                fields.has("children") ? children(fields.get("children", Value.Array.class)) : List.of(),
                fields.has("folded"));
    }

    private static List<Event.Request.Children> children(Value.Array stored) throws Damage {
        List<Event.Request.Children> children = new ArrayList<>();
        for (Value element : stored.elements()) {
            if (!(element instanceof Value.Struct struct)) {
                throw StoredFields.wrong("children");
            }
            StoredFields fields = new StoredFields(struct.fields());
            children.add(new Event.Request.Children(
                    fields.text("protocol"),
                    fields.text("name"),
                    fields.amount("count"),
                    fields.amount("total_ns"),
                    fields.optionalText("caller")));
        }
        return children;
    }
}
