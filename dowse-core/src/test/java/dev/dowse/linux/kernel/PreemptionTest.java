package dev.dowse.linux.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PreemptionTest {
    @ParameterizedTest
    @CsvSource({
        "7, 2, SMP PREEMPT_DYNAMIC Debian, <6>Dynamic Preempt: lazy, true",
        "7, 0, SMP PREEMPT_DYNAMIC, <6>Dynamic Preempt: full, true",
        "7, 3, SMP PREEMPT_DYNAMIC, <6>Dynamic Preempt: none, false",
        "7, 3, SMP PREEMPT_DYNAMIC, <6>Dynamic Preempt: voluntary <6>Dynamic Preempt: full, true",
        "7, 3, SMP PREEMPT_DYNAMIC, a log that has wrapped, true",
        "8, 0, SMP PREEMPT_RT, '', true",
        "7, 2, SMP, '', false",
        "6, 19, SMP PREEMPT_DYNAMIC, <6>Dynamic Preempt: full, false"
    })
    void tracepointsAreTakenToBePreemptedUnlessTheKernelRulesItOut(
            int major, int minor, String build, String log, boolean expected) {
        assertThat(Preemption.reachesTracepoints(new Release(major, minor), build, () -> log))
                .isEqualTo(expected);
    }
}
