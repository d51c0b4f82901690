package dev.dowse.service;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A protobuf message without its schema: its texts and inner messages, by the numbers of their fields. */
record RawMessage(Map<Integer, List<ByteString>> fields) {
    static RawMessage parse(ByteString bytes) throws IOException {
        Map<Integer, List<ByteString>> fields = new HashMap<>();
        CodedInputStream in = bytes.newCodedInput();
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            if (WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                fields.computeIfAbsent(WireFormat.getTagFieldNumber(tag), _ -> new ArrayList<>())
                        .add(in.readBytes());
            } else {
                in.skipField(tag);
            }
        }
        return new RawMessage(fields);
    }

    private ByteString bytes(int number) {
        return fields.getOrDefault(number, List.of(ByteString.EMPTY)).getLast();
    }

    String text(int number) {
        return bytes(number).toStringUtf8();
    }

    RawMessage one(int number) throws IOException {
        return parse(bytes(number));
    }

    List<RawMessage> all(int number) throws IOException {
        List<RawMessage> all = new ArrayList<>();
        for (ByteString each : fields.getOrDefault(number, List.of())) {
            all.add(parse(each));
        }
        return all;
    }

    Map<String, String> map(int number) throws IOException {
        Map<String, String> entries = new HashMap<>();
        all(number).forEach(entry -> entries.put(entry.text(1), entry.text(2)));
        return entries;
    }
}
