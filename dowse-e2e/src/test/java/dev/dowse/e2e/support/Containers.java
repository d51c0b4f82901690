package dev.dowse.e2e.support;

import java.io.IOException;

/**
 * A runtime or a pod, which has named containers. They are on this machine's network, and have the test's folder "shared"
 * at its own path.
 */
public interface Containers extends AutoCloseable {
    /** Loads the image if it is new, and starts a container. Without a command it runs the image's. */
    Container run(String name, Image image, Object... command);

    /** Kills a container, and starts it again. */
    Container restart(Container container);

    /** Kills a container and forgets it, so that its name is free. */
    void remove(Container container);

    /** Leaves no process, mount or cgroup. */
    @Override
    void close() throws IOException;
}
