# shellcheck shell=bash
# Makes dowse's folder, for a checkout or a package, from what Maven has built. It runs in the checkout's top folder.
# Nothing in that folder holds its path, so it can be moved.

# lay_out FOLDER: all but its runtime and its cache.
lay_out() {
    local elfutils
    umask o-w
    mkdir -p "$1/bin" "$1/lib"
    cp dowse-cli/target/launcher "$1/bin/dowse"
    cp dowse-cli/target/dowse-cli-*.jar "$1/lib/dowse-cli.jar"
    cp dowse-cli/target/dependency/*.jar dowse-cli/src/main/*.options "$1/lib/"
    "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -cp "dowse-cli/target/classes:dowse-cli/target/dependency/*" \
        dowse-cli/src/build/java/FitForCache.java "$1/lib"
    elfutils=$(newer_elfutils)
    [[ -z $elfutils ]] || cp -r --no-preserve=mode "$elfutils" "$1/lib/elfutils"
}

# train FOLDER: makes the AOT cache, which holds the classes that a run has used, loaded and linked. Without root the
# run ends early, with an error, and the cache is less complete. dowse also works with none. This also writes the texts
# that the launcher prints without a JVM.
train() {
    local lib=$1/lib status=0 training
    training=$(mktemp -d)
    printf '%s\n' -Ddowse.training=true -XX:AOTMode=record "-XX:AOTConfiguration=$training/run" \
        >>"$lib/jvm.options"
    # Writing over a file takes checks that a new one does not.
    echo >"$training/output"
    # A JVM that lives for 50 ms has its frames only if dowse is quick to read its tables, so that is trained too.
    # shellcheck disable=SC2016
    "$1/bin/dowse" trace -S --stack -o "$training/output" -e all -e call:libc:malloc -e 'call:libc:f[or]*' \
        -e 'call:libc:getenv(name, n=(int)arg1 + 1) if str(name) != "x" && duration < 1s' -e "call:\"$1/bin/dowse\":*" -- \
        /bin/sh -c 'ls -l /usr/bin; sleep 0.15; dd if=/dev/zero of=/dev/null bs=5 count=3000; "$0" -Xshare:off -version' \
        "$1/runtime/bin/java" \
        >target/training.log 2>&1 || true
    cp dowse-cli/src/main/jvm.options "$lib/"
    "$1/runtime/bin/java" "@$lib/jvm.options" --class-path "$lib/dowse-cli.jar" -XX:AOTMode=create \
        "-XX:AOTConfiguration=$training/run" "-XX:AOTCache=$lib/dowse.aot" >>target/training.log 2>&1 || status=$?
    rm -r "$training"
    "$1/bin/dowse" write-documents --help-texts "$lib/help" || status=$?
    return "$status"
}
