//! Keeps the program's resident memory near what the budget has booked.
//!
//! mimalloc keeps freed memory for a while, which spares page faults, but under a flood that is several times the live
//! data. So while the budget is in demand, freed memory goes straight back to the kernel.
#![allow(unsafe_code)]

use std::ffi::c_long;
use std::time::Duration;

use libmimalloc_sys::{mi_collect, mi_option_allow_thp, mi_option_purge_delay, mi_option_set};

const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// How long freed memory is kept while there is room.
const PURGE_DELAY_MS: c_long = 1000;
/// Memory is tight once more than the budget divided by this is booked.
const TIGHT_DIVISOR: u64 = 4;
/// Huge pages make a large budget quicker, and would overrun one below this.
const HUGE_PAGES_FROM: u64 = 2 << 30;

/// `reserved` gives the bytes that are booked, of a budget of `total`.
pub async fn govern(total: u64, reserved: impl Fn() -> u64) {
    let mut was_tight = None;
    loop {
        let booked = reserved();
        let tight = booked > total / TIGHT_DIVISOR;
        if was_tight != Some(tight) {
            was_tight = Some(tight);
            allow_huge_pages(!tight && total >= HUGE_PAGES_FROM);
            set_purge_delay(if tight { 0 } else { PURGE_DELAY_MS });
            collect(tight);
        } else if booked == 0 {
            // Returns what has waited its time, which an idle process otherwise never would.
            collect(false);
        }
        tokio::time::sleep(CHECK_INTERVAL).await;
    }
}

/// Hands this thread's empty pages to all threads. Each of the many that run jobs would otherwise keep its own.
pub fn share_free_pages() {
    collect(false);
}

/// For a process whose resident memory is held to a limit: what it frees must not count.
pub fn hoard_nothing() {
    allow_huge_pages(false);
    set_purge_delay(0);
}

/// With `force`, freed memory is returned even if it has not waited its time.
fn collect(force: bool) {
    // SAFETY: collecting is allowed on any thread at any time.
    unsafe { mi_collect(force) }
}

fn set_purge_delay(milliseconds: c_long) {
    // SAFETY: the option is a plain number that mimalloc reads anew for each purge.
    unsafe { mi_option_set(mi_option_purge_delay, milliseconds) }
}

fn allow_huge_pages(allowed: bool) {
    /// To mimalloc, 2 also means that it should not break them up.
    const WHOLE: c_long = 2;
    // SAFETY: both calls only set a flag.
    unsafe {
        mi_option_set(mi_option_allow_thp, if allowed { WHOLE } else { 0 });
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(!allowed), 0usize, 0usize, 0usize);
    }
}
