//! How the process ends.
#![allow(unsafe_code)]

/// An ordinary exit runs each library's own clean-up, which crashes if a thread is inside that library just then.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: it ends the process, and callers have flushed what they wrote.
    unsafe { libc::_exit(status) }
}

/// For a helper: a terminal and systemd signal all of a service's processes, and the work in flight is to be finished.
pub fn ignore_stop_signals() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: no handler of ours is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}
