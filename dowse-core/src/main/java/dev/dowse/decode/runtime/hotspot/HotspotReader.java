package dev.dowse.decode.runtime.hotspot;

import dev.dowse.decode.runtime.RuntimeReader;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.event.Finding;
import java.util.HashSet;
import java.util.Set;

/** Recognises HotSpot, and reads its layout from its own tables. */
public final class HotspotReader implements RuntimeReader {
    private static final int OLDEST = 17;
    private static final int NEWEST = 25;
    private static final String KNOWN = "17 to 22, and 25";

    @Override
    public boolean mayBeIn(String fileName) {
        return fileName.equals("libjvm.so");
    }

    @Override
    public Finding examine(Loaded file) {
        if (!file.exports().has("JNI_CreateJavaVM")) {
            return Nothing.OTHER;
        }
        if (!file.exports().has("gHotSpotVMStructs")) {
            return new Unsupported("Java", "a JVM that is not HotSpot", KNOWN);
        }
        VmStructs vm = new VmStructs(file);
        try {
            if (!vm.isReady()) {
                return Nothing.NOT_YET;
            }
            Set<String> types = new HashSet<>(HotspotLayout.TYPES);
            types.addAll(LockFields.TYPES);
            types.addAll(ZgcLayout.TYPES);
            vm.read(types);
        } catch (TargetMemory.Unreadable e) {
            return Nothing.NOT_YET;
        }
        String name = "an old HotSpot";
        try {
            int version = file.process().int32(file.bias() + vm.field("Abstract_VM_Version::_vm_major_version"));
            name = "HotSpot " + version;
            return version >= OLDEST && version <= NEWEST
                    ? new Supported(new HotspotBuild(
                            new HotspotLayout(vm, version),
                            LockFields.of(vm, file.elf().symbols())))
                    : new Unsupported("Java", name, KNOWN);
        } catch (TargetMemory.Unreadable e) {
            return new Unsupported("Java", name, KNOWN);
        }
    }
}
