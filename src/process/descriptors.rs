//! The limit on open files, and how many connections it has room for.

/// The client's socket, and a source's file or socket.
const PER_CONNECTION: u64 = 2;
/// For helpers' pipes, drivers, idle connections to sources, the metrics port and the runtime.
const SPARE: u64 = 256;

/// Many systems start a process with a limit of 1,024 descriptors, and let it raise that.
pub fn raise_limit_for(connections: usize) {
    let wanted = PER_CONNECTION.saturating_mul(connections as u64).saturating_add(SPARE);
    let _ = rlimit::increase_nofile_limit(wanted);
}

/// With more connections than this, their requests could not open what they need.
pub fn most_connections() -> usize {
    limit().map_or(usize::MAX, connections_within)
}

fn connections_within(limit: u64) -> usize {
    let spare = SPARE.min(limit / 2);
    let connections = ((limit - spare) / PER_CONNECTION).max(1);
    usize::try_from(connections).unwrap_or(usize::MAX)
}

#[cfg(unix)]
fn limit() -> Option<u64> {
    rlimit::Resource::NOFILE.get_soft().ok()
}

#[cfg(not(unix))]
fn limit() -> Option<u64> {
    None
}
