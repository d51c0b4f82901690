import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassElement;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes out the code that a JVM would generate as it runs, for a switch on types and for a record's equals and
 * hashCode. The AOT cache does not hold such code, and each piece takes some milliseconds to generate.
 */
final class Unlinking implements ClassTransform {
    private static final ClassDesc OBJECTS = ClassDesc.of("java.util.Objects");

    private final ClassDesc owner;
    private final boolean isInterface;
    private final List<InvokeDynamicInstruction> replaced = new ArrayList<>();

    Unlinking(ClassModel model) {
        this.owner = model.thisClass().asSymbol();
        this.isInterface = (model.flags().flagsMask() & ClassFile.ACC_INTERFACE) != 0;
    }

    @Override
    public void accept(ClassBuilder builder, ClassElement element) {
        if (element instanceof MethodModel method
                && method.code().stream().flatMap(code -> code.elementStream()).anyMatch(Unlinking::isReplaceable)) {
            builder.transformMethod(method, MethodTransform.transformingCode(this::replace));
        } else {
            builder.with(element);
        }
    }

    private static boolean isReplaceable(CodeElement element) {
        if (!(element instanceof InvokeDynamicInstruction call)) {
            return false;
        }
        return switch (call.bootstrapMethod().owner().displayName() + "." + call.name()) {
            case "ObjectMethods.equals", "ObjectMethods.hashCode" -> true;
            case "SwitchBootstraps.typeSwitch" ->
                call.bootstrapArgs().stream().allMatch(label -> label instanceof ClassDesc type && !type.isPrimitive());
            default -> false;
        };
    }

    private void replace(CodeBuilder code, CodeElement element) {
        if (isReplaceable(element) && element instanceof InvokeDynamicInstruction call) {
            code.invokestatic(owner, nameOf(replaced.size()), call.typeSymbol(), isInterface);
            replaced.add(call);
        } else {
            code.with(element);
        }
    }

    private static String nameOf(int index) {
        return "unlinked$" + index;
    }

    @Override
    public void atEnd(ClassBuilder builder) {
        for (int i = 0; i < replaced.size(); i++) {
            InvokeDynamicInstruction call = replaced.get(i);
            int flags = ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC | ClassFile.ACC_SYNTHETIC;
            builder.withMethodBody(nameOf(i), call.typeSymbol(), flags, code -> {
                switch (call.name().stringValue()) {
                    case "equals" -> writeEquals(code, fieldsOf(call));
                    case "hashCode" -> writeHashCode(code, fieldsOf(call));
                    default -> writeSwitch(code, call);
                }
            });
        }
    }

    /** The getters follow the record's class and its components' names. */
    private static List<DirectMethodHandleDesc> fieldsOf(InvokeDynamicInstruction call) {
        return call.bootstrapArgs().stream()
                .skip(2)
                .map(DirectMethodHandleDesc.class::cast)
                .toList();
    }

    /** Gives -1 for null, and otherwise the first label that matches, from the one that the second argument says. */
    private static void writeSwitch(CodeBuilder code, InvokeDynamicInstruction call) {
        Label present = code.newLabel();
        code.aload(0).ifnonnull(present).iconst_m1().ireturn().labelBinding(present);
        for (int i = 0; i < call.bootstrapArgs().size(); i++) {
            Label next = code.newLabel();
            code.aload(0).instanceOf((ClassDesc) call.bootstrapArgs().get(i)).ifeq(next);
            code.iload(1).loadConstant(i).if_icmpgt(next);
            code.loadConstant(i).ireturn().labelBinding(next);
        }
        code.loadConstant(call.bootstrapArgs().size()).ireturn();
    }

    private void writeEquals(CodeBuilder code, List<DirectMethodHandleDesc> fields) {
        Label differs = code.newLabel();
        code.aload(1).instanceOf(owner).ifeq(differs);
        for (DirectMethodHandleDesc field : fields) {
            ClassDesc type = field.invocationType().returnType();
            code.aload(0).getfield(owner, field.methodName(), type);
            code.aload(1).checkcast(owner).getfield(owner, field.methodName(), type);
            if (type.isPrimitive()) {
                code.invokestatic(boxOf(type), "compare", MethodTypeDesc.of(CD_int, type, type))
                        .ifne(differs);
            } else {
                code.invokestatic(OBJECTS, "equals", MethodTypeDesc.of(CD_boolean, CD_Object, CD_Object))
                        .ifeq(differs);
            }
        }
        code.iconst_1().ireturn().labelBinding(differs).iconst_0().ireturn();
    }

    private void writeHashCode(CodeBuilder code, List<DirectMethodHandleDesc> fields) {
        code.iconst_0();
        for (DirectMethodHandleDesc field : fields) {
            ClassDesc type = field.invocationType().returnType();
            code.loadConstant(31).imul().aload(0).getfield(owner, field.methodName(), type);
            ClassDesc taken = type.isPrimitive() ? type : CD_Object;
            code.invokestatic(type.isPrimitive() ? boxOf(type) : OBJECTS, "hashCode", MethodTypeDesc.of(CD_int, taken))
                    .iadd();
        }
        code.ireturn();
    }

    private static ClassDesc boxOf(ClassDesc primitive) {
        Class<?> type = Class.forPrimitiveName(primitive.displayName());
        return ClassDesc.of(MethodType.methodType(type).wrap().returnType().getName());
    }
}
