import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Has C call back into Java through the foreign function API. It is run from its source, since 21 has that as a preview. */
public final class Upcalls {
    private Upcalls() {}

    static void calledBack() {
        Says.say();
    }

    public static void main(String[] arguments) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MemorySegment stub = linker.upcallStub(
                MethodHandles.lookup().findStatic(Upcalls.class, "calledBack", MethodType.methodType(void.class)),
                FunctionDescriptor.ofVoid(),
                Arena.global());
        MemorySegment caller = SymbolLookup.libraryLookup(arguments[0], Arena.global())
                .find("call_back")
                .orElseThrow();
        for (int i = 0; i < 3; i++) {
            linker.downcallHandle(caller, FunctionDescriptor.ofVoid(ValueLayout.ADDRESS))
                    .invokeExact(stub);
        }
    }
}
