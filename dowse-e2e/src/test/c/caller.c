// Native frames between those of a runtime. They keep no frame pointer.
#include <jni.h>
#include <sys/stat.h>

static volatile int calls;

void call_back(void (*function)(void))
{
    function();
    calls++;
}

void mkdir_while_damaged(void *volatile *word, void *value)
{
    void *former = *word;
    *word = value;
    mkdir("/nonexistent/damaged", 0);
    *word = former;
}

JNIEXPORT void JNICALL Java_Says_callBack(JNIEnv *java, jclass says, jobject work)
{
    (*java)->CallVoidMethod(java, work, (*java)->GetMethodID(java, (*java)->GetObjectClass(java, work), "run", "()V"));
    calls++;
}
