// Native frames between those of a runtime. They keep no frame pointer.
#include <jni.h>

static volatile int calls;

void call_back(void (*function)(void))
{
    function();
    calls++;
}

JNIEXPORT void JNICALL Java_Says_callBack(JNIEnv *java, jclass says, jobject work)
{
    (*java)->CallVoidMethod(java, work, (*java)->GetMethodID(java, (*java)->GetObjectClass(java, work), "run", "()V"));
    calls++;
}
