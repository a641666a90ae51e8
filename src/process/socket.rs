//! What the kernel knows of a socket.
#![allow(unsafe_code)]

use tokio::net::TcpStream;

/// The bytes that were written, and that the peer has not acknowledged. `None` where the system does not tell.
#[cfg(target_os = "linux")]
pub fn unacknowledged_bytes(socket: &TcpStream) -> Option<u64> {
    use std::os::fd::AsRawFd;

    let mut queued: libc::c_int = 0;
    // SAFETY: the descriptor is open, and this request (SIOCOUTQ in tcp(7)) writes one int.
    let status = unsafe { libc::ioctl(socket.as_raw_fd(), libc::TIOCOUTQ, &raw mut queued) };
    if status == 0 { u64::try_from(queued).ok() } else { None }
}

#[cfg(not(target_os = "linux"))]
pub fn unacknowledged_bytes(_socket: &TcpStream) -> Option<u64> {
    None
}
