//! One memory budget for uploads, pictures and replies. Dropping a receipt pays it back.

mod claim;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use bytes::Bytes;
use bytesize::ByteSize;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

pub use self::claim::Claim;
use self::claim::Register;
use crate::model::{Error, Result};
use crate::process;

/// Half of what the host, or the container, allows.
pub fn default_bytes() -> u64 {
    const IF_UNKNOWN: u64 = 1 << 30;
    process::memory_allowed().map_or(IF_UNKNOWN, |bytes| bytes / 2)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Uploads get at most half of the budget, so that those which have arrived can always be worked on.
    Upload,
    Work,
}

pub struct Budget {
    total: u64,
    wait: Duration,
    ledger: Mutex<Ledger>,
    began_to_wait: Notify,
    register: Register,
}

#[derive(Default)]
struct Ledger {
    reserved: u64,
    uploads: u64,
    waiting: VecDeque<Waiter>,
}

struct Waiter {
    purpose: Purpose,
    bytes: u64,
    reply: oneshot::Sender<Receipt>,
}

impl Budget {
    pub fn new(total: u64, wait: Duration) -> Arc<Self> {
        Arc::new(Self {
            total,
            wait,
            ledger: Mutex::default(),
            began_to_wait: Notify::new(),
            register: Register::default(),
        })
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn reserved(&self) -> u64 {
        self.ledger.lock().reserved
    }

    /// A receipt for nothing yet.
    pub fn receipt(self: &Arc<Self>, purpose: Purpose) -> Receipt {
        Receipt { budget: Arc::clone(self), purpose, bytes: 0, attached: Arc::default() }
    }

    /// Makes `bytes` a holder that is counted apart from its other copies, if a receipt is attached to it.
    pub fn claim(&self, bytes: &mut Bytes) -> Option<Claim> {
        self.register.claim(bytes)
    }

    fn is_wanted(&self) -> bool {
        self.ledger.lock().waiting.iter().any(|waiter| !waiter.reply.is_closed())
    }

    /// Ends as soon as some request is waiting for memory.
    pub async fn wanted(&self) {
        let began_to_wait = self.began_to_wait.notified();
        if !self.is_wanted() {
            began_to_wait.await;
        }
    }

    /// The fewest bytes of results that must be paid back for a waiting request to go on, if that would help any.
    pub fn shortfall(&self) -> Option<u64> {
        let ledger = self.ledger.lock();
        let waits_for_uploads =
            |waiter: &Waiter| waiter.purpose == Purpose::Upload && ledger.uploads + waiter.bytes > self.total / 2;
        let helped = ledger.waiting.iter().filter(|waiter| !waiter.reply.is_closed() && !waits_for_uploads(waiter));
        let least_wanted = helped.map(|waiter| waiter.bytes).min()?;
        (ledger.reserved + least_wanted).checked_sub(self.total)
    }

    /// Refuses what would not fit even if nothing else were running.
    pub fn check(&self, purpose: Purpose, bytes: u64) -> Result<()> {
        let (what, most, setting) = match purpose {
            Purpose::Upload => ("The file", self.total / 2, "limits.memory_bytes, half of which uploads may use"),
            Purpose::Work => ("The memory that this job needs", self.total, "limits.memory_bytes"),
        };
        if bytes <= most { Ok(()) } else { Err(Error::too_large(what, ByteSize(bytes), ByteSize(most), setting)) }
    }

    fn book(&self, ledger: &mut Ledger, purpose: Purpose, bytes: u64) -> bool {
        let uploads = ledger.uploads + if purpose == Purpose::Upload { bytes } else { 0 };
        let fits = ledger.reserved + bytes <= self.total && uploads <= self.total / 2;
        if fits {
            ledger.reserved += bytes;
            ledger.uploads = uploads;
        }
        fits
    }

    /// Serves the waiting in order, but lets a small request pass a large one that does not fit yet.
    fn pay_back(self: &Arc<Self>, purpose: Purpose, bytes: u64) {
        let mut granted = Vec::new();
        let mut ledger = self.ledger.lock();
        ledger.reserved -= bytes;
        ledger.uploads -= if purpose == Purpose::Upload { bytes } else { 0 };
        for Waiter { purpose, bytes, reply } in std::mem::take(&mut ledger.waiting) {
            if reply.is_closed() {
                continue;
            }
            if self.book(&mut ledger, purpose, bytes) {
                let mut receipt = self.receipt(purpose);
                receipt.bytes = bytes;
                granted.push((reply, receipt));
            } else {
                ledger.waiting.push_back(Waiter { purpose, bytes, reply });
            }
        }
        drop(ledger);
        // A receipt that nobody takes pays itself back.
        for (reply, receipt) in granted {
            drop(reply.send(receipt));
        }
    }
}

pub struct Receipt {
    budget: Arc<Budget>,
    purpose: Purpose,
    bytes: u64,
    /// What has been moved onto data and is not paid back yet. The receipts of that data share the count.
    attached: Arc<AtomicU64>,
}

impl Receipt {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn check(&self, bytes: u64) -> Result<()> {
        self.budget.check(self.purpose, bytes)
    }

    /// Whether some request is waiting for memory.
    pub fn is_wanted(&self) -> bool {
        self.budget.is_wanted()
    }

    /// Makes this a receipt for at least `bytes`, after a short wait if need be.
    pub async fn grow_to(&mut self, bytes: u64) -> Result<()> {
        self.check(bytes)?;
        let Some(more) = bytes.checked_sub(self.bytes).filter(|&more| more > 0) else { return Ok(()) };
        let granted = {
            let mut ledger = self.budget.ledger.lock();
            if self.budget.book(&mut ledger, self.purpose, more) {
                self.bytes = bytes;
                return Ok(());
            }
            let (reply, granted) = oneshot::channel();
            ledger.waiting.push_back(Waiter { purpose: self.purpose, bytes: more, reply });
            granted
        };
        self.budget.began_to_wait.notify_waiters();
        let Ok(Ok(mut granted)) = tokio::time::timeout(self.budget.wait, granted).await else {
            return Err(Error::out_of_memory());
        };
        self.bytes += std::mem::take(&mut granted.bytes);
        Ok(())
    }

    /// The same without a wait, for memory that is already in use.
    pub fn grow_at_once(&mut self, bytes: u64) -> Result<()> {
        let more = bytes.saturating_sub(self.bytes);
        if !self.budget.book(&mut self.budget.ledger.lock(), self.purpose, more) {
            return Err(Error::out_of_memory());
        }
        self.bytes += more;
        Ok(())
    }

    /// Moves the share that `data` takes onto the data itself, so that it is paid back when the last copy is dropped.
    pub fn attach<T: AsRef<[u8]> + Send + Sync + 'static>(&mut self, data: T) -> Bytes {
        let bytes = self.bytes.min(data.as_ref().len() as u64);
        self.bytes -= bytes;
        let attached = Arc::clone(&self.attached);
        let share = Self { budget: Arc::clone(&self.budget), purpose: self.purpose, bytes, attached };
        self.budget.register.enter(data, share)
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.budget.pay_back(self.purpose, self.bytes);
        }
    }
}
