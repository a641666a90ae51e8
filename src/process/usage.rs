//! What this process uses, and may use.

use std::sync::LazyLock;
use std::time::Duration;

use sysinfo::{
    CpuRefreshKind, MemoryRefreshKind, Pid, Process, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System,
};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub resident_bytes: u64,
    pub processor_time: Duration,
}

/// `None` where the system does not tell.
pub fn usage() -> Option<Usage> {
    inspect(RefreshKind::nothing(), |_, own| Usage {
        resident_bytes: own.memory(),
        processor_time: Duration::from_millis(own.accumulated_cpu_time()),
    })
}

/// The host's memory, or less if a container limits it.
pub fn memory_allowed() -> Option<u64> {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    inspect(ram, |system, own| {
        let groups = [system.cgroup_limits(), own.cgroup_limits()];
        groups.iter().flatten().map(|group| group.total_memory).fold(system.total_memory(), u64::min)
    })
}

/// Logical processors, of which a container may be allowed only a few.
pub fn host_processors() -> u64 {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let processors = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        System::new_with_specifics(processors).map_or(1, |system| system.cpus().len())
    });
    *COUNT as u64
}

/// Refreshes `system_figures` and this process's own, and hands both to `read`.
fn inspect<T>(system_figures: RefreshKind, read: impl FnOnce(&System, &Process) -> T) -> Option<T> {
    let mut system = System::new_with_specifics(system_figures).ok()?;
    let own = Pid::from_u32(std::process::id());
    let own_figures = ProcessRefreshKind::nothing().with_memory().with_cpu().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, own_figures);
    Some(read(&system, system.process(own)?))
}
