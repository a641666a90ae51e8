//! Keeps the program's resident memory near what the budget has booked.
//!
//! mimalloc keeps freed memory for a while, which spares page faults, but under a flood that is several times the live
//! data. So while the budget is in demand, freed memory goes straight back to the kernel.
#![allow(unsafe_code)]

use std::time::Duration;

use libmimalloc_sys::{mi_collect, mi_option_allow_thp, mi_option_purge_delay, mi_option_set};

const LOOK_EVERY: Duration = Duration::from_millis(50);
const ROOMY_DELAY_MS: std::ffi::c_long = 1000;
/// Memory is tight once more than this share of the budget is booked.
const TIGHT_FROM: u64 = 4;
/// Huge pages make a large budget quicker, and would overrun one below this.
const HUGE_PAGES_FROM: u64 = 2 << 30;

/// `reserved` gives the bytes that are booked, of a budget of `total`.
pub async fn govern(total: u64, reserved: impl Fn() -> u64) {
    let mut was_tight = None;
    loop {
        let reserved = reserved();
        let tight = reserved > total / TIGHT_FROM;
        // SAFETY: the options are plain numbers that mimalloc reads anew for each purge, and collecting is allowed on
        // any thread at any time.
        unsafe {
            if was_tight.replace(tight) != Some(tight) {
                allow_huge_pages(!tight && total >= HUGE_PAGES_FROM);
                mi_option_set(mi_option_purge_delay, if tight { 0 } else { ROOMY_DELAY_MS });
                mi_collect(tight);
            } else if reserved == 0 {
                // Returns what has waited its time, which an idle process otherwise never would.
                mi_collect(false);
            }
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// Hands this thread's empty pages to all threads. Each of the many that run jobs would otherwise keep its own.
pub fn share_free_pages() {
    // SAFETY: collecting is allowed on any thread at any time.
    unsafe { mi_collect(false) }
}

/// For a process whose resident memory is held to a limit: what it frees must not count.
pub fn hoard_nothing() {
    allow_huge_pages(false);
    // SAFETY: the option is a plain number that mimalloc reads anew for each purge.
    unsafe { mi_option_set(mi_option_purge_delay, 0) }
}

fn allow_huge_pages(allowed: bool) {
    /// To mimalloc, 2 also means that it should not break them up.
    const WHOLE: std::ffi::c_long = 2;
    // SAFETY: both calls only set a flag.
    unsafe {
        mi_option_set(mi_option_allow_thp, if allowed { WHOLE } else { 0 });
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(!allowed), 0usize, 0usize, 0usize);
    }
}
