package dev.dowse.service;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The paths of systemd's cgroup driver, under which no test runs a runtime, among others. */
class CgroupNamesTest {
    private static final String ID = "0123456789abcdef".repeat(4);

    @ParameterizedTest
    @CsvSource({
        "/, '', false",
        "/system.slice/nginx.service, system.slice nginx.service, false",
        "/system.slice/_memory.service, system.slice memory.service, false",
        "/system.slice/docker-ID.scope/system.slice/nginx.service, system.slice docker-ID.scope, true",
        "/user.slice/user-7.slice/user@7.service/app.slice/web.service, user.slice user-7.slice user@7.service app.slice web.service, false",
        "/kubepods.slice/kubepods-pod1_2.slice, kubepods.slice kubepods-pod1_2.slice, true",
        "/lxc.payload.box/system.slice/nginx.service, '', true"
    })
    void aPathHasTheUnitsOfThisMachineAlone(String path, String units, boolean mayBeContainer) {
        assertThat(String.join(" ", CgroupNames.units(path))).isEqualTo(units);
        assertThat(CgroupNames.mayBeContainer(path)).isEqualTo(mayBeContainer);
    }

    @ParameterizedTest
    @CsvSource({
        "/docker/ID, true",
        "/system.slice/docker-ID.scope, true",
        "/machine.slice/libpod-ID.scope, true",
        "/kubepods.slice/cri-containerd-ID.scope, true",
        "/kubepods.slice/crio-ID.scope, true",
        "/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:ID, true",
        "/machine.slice/libpod-conmon-ID.scope, false",
        "/kubepods.slice/crio-conmon-ID.scope, false",
        "/machine.slice/libpod-ID.scope/container, false"
    })
    void aContainersOwnCgroupHasItsId(String path, boolean hasId) {
        assertThat(CgroupNames.containerId(path.replace("ID", ID))
                        .filter(ID::equals)
                        .isPresent())
                .isEqualTo(hasId);
    }
}
