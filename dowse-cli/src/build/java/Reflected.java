import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/**
 * Answers picocli's reflection from tables. {@link ReflectionTables} copies this class into the command's jar, with
 * bodies for its native methods. Each method stands for the one of that name on its first argument.
 */
public final class Reflected {
    private Reflected() {}

    public static Annotation getAnnotation(AnnotatedElement element, Class<? extends Annotation> type) {
        if (element instanceof Class<?> owner) {
            return annotation(owner.getName(), "", type);
        }
        if (element instanceof Field field) {
            return annotation(field.getDeclaringClass().getName(), field.getName(), type);
        }
        if (element instanceof Method method) {
            return annotation(method.getDeclaringClass().getName(), method.getName().concat("()"), type);
        }
        return element.getAnnotation(type);
    }

    public static boolean isAnnotationPresent(AnnotatedElement element, Class<? extends Annotation> type) {
        return getAnnotation(element, type) != null;
    }

    public static Object get(Field field, Object object) {
        return read(field.getDeclaringClass().getName(), field.getName(), object);
    }

    public static void set(Field field, Object object, Object value) {
        write(field.getDeclaringClass().getName(), field.getName(), object, value);
    }

    private static native Annotation annotation(String owner, String member, Class<?> type);

    private static native Object read(String owner, String field, Object object);

    private static native void write(String owner, String field, Object object, Object value);
}
