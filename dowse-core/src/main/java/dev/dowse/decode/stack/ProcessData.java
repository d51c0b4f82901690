package dev.dowse.decode.stack;

import dev.dowse.binary.elf.Extent;
import dev.dowse.decode.runtime.RuntimeLocks;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.event.Wait;
import java.util.Optional;

/** What the files and the runtime of a process say of its data, as of the record that is being read. */
public final class ProcessData {
    private static final int MOST_ADDRESSES = 4096;

    /** No file's data is further from its code, in the code models that compilers use unless told otherwise. */
    private static final long REACH = 1L << 31;

    private static final Wait.Variable NONE = new Wait.Variable("", 0);

    private final AddressSpace space;
    private final CodeFiles files;

    ProcessData(AddressSpace space, CodeFiles files) {
        this.space = space;
        this.files = files;
    }

    public Optional<Wait.Variable> variableAt(long address) {
        Wait.Variable known = space.variables.get(address);
        if (known != null) {
            return Optional.of(known).filter(variable -> !variable.equals(NONE));
        }
        Optional<Wait.Variable> found = space.fileBelow(address)
                .filter(mapping -> address - mapping.start() < REACH)
                .flatMap(mapping -> files.of(mapping, space.lineage)
                        .flatMap(file -> file.variableAt(address - file.biasOf(mapping))));
        if (space.variables.size() >= MOST_ADDRESSES) {
            space.variables.clear();
        }
        space.variables.put(address, found.orElse(NONE));
        return found;
    }

    /** Where the process has Go's variables that hold pointers; empty unless the file at an address of code is Go's. */
    public Optional<Extent> goPointers(long code) {
        return Optional.ofNullable(space.at(code))
                .filter(Mapping::isFile)
                .flatMap(mapping -> files.of(mapping, space.lineage)
                        .flatMap(file -> file.goPointers()
                                .map(data -> new Extent(
                                        data.start() + file.biasOf(mapping), data.end() + file.biasOf(mapping)))));
    }

    /** The reader of the locks of the process's runtime; empty if it has none. */
    public Optional<RuntimeLocks> runtimeLocks(TargetMemory memory) {
        Runtimes.Hosted runtime = space.runtime(0, 0);
        return Optional.ofNullable(runtime.build()).flatMap(build -> build.locks(memory, runtime.bias()));
    }
}
