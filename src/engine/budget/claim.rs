//! Bytes that carry their receipt, and what dropping a copy of them would pay back.
//!
//! `Bytes` does not tell how many copies it has. So a reply trades its copy for one that is counted apart, while all
//! others, such as the cache's, count as one holder.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use parking_lot::Mutex;

use super::Receipt;

/// All booked bytes, by the address of the first.
#[derive(Default)]
pub struct Register(Mutex<HashMap<usize, Weak<Booked>>>);

struct Booked {
    data: Box<dyn AsRef<[u8]> + Send + Sync>,
    receipt: Receipt,
}

/// One holder of booked bytes.
struct Holder(Arc<Booked>);

/// Watches booked bytes without holding them.
#[derive(Clone)]
pub struct Claim {
    booked: Weak<Booked>,
    attached: Arc<AtomicU64>,
}

impl Register {
    /// The data as bytes that pay `receipt` back when their last copy is dropped.
    pub fn enter(&self, data: impl AsRef<[u8]> + Send + Sync + 'static, receipt: Receipt) -> Bytes {
        receipt.attached.fetch_add(receipt.bytes, Ordering::Relaxed);
        let booked = Arc::new(Booked { data: Box::new(data), receipt });
        self.0.lock().insert(address(booked.bytes()), Arc::downgrade(&booked));
        Bytes::from_owner(Holder(booked))
    }

    /// Makes `bytes` a holder of its own, if it is booked.
    pub fn claim(&self, bytes: &mut Bytes) -> Option<Claim> {
        let watched = self.0.lock().get(&address(bytes))?.clone();
        let booked = watched.upgrade()?;
        if booked.bytes().len() != bytes.len() {
            return None;
        }
        let attached = Arc::clone(&booked.receipt.attached);
        *bytes = Bytes::from_owner(Holder(booked));
        Some(Claim { booked: watched, attached })
    }
}

impl Claim {
    /// The same for all claims to the same bytes.
    pub fn id(&self) -> usize {
        self.booked.as_ptr().addr()
    }

    /// The memory is paid back only when all of these have let go.
    pub fn holders(&self) -> usize {
        self.booked.strong_count()
    }

    /// What these bytes have booked, together with the results of the same job that wait behind them.
    pub fn bytes(&self) -> u64 {
        self.attached.load(Ordering::Relaxed)
    }
}

impl Booked {
    fn bytes(&self) -> &[u8] {
        (*self.data).as_ref()
    }
}

impl Drop for Booked {
    fn drop(&mut self) {
        self.receipt.attached.fetch_sub(self.receipt.bytes, Ordering::Relaxed);
        self.receipt.budget.register.0.lock().remove(&address(self.bytes()));
    }
}

impl AsRef<[u8]> for Holder {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

fn address(bytes: &[u8]) -> usize {
    bytes.as_ptr().addr()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::{Budget, Purpose};
    use super::*;

    fn results_of_one_job<const N: usize>(budget: &Arc<Budget>, lengths: [usize; N]) -> [Bytes; N] {
        let mut receipt = budget.receipt(Purpose::Work);
        receipt.grow_at_once(budget.total()).unwrap();
        lengths.map(|length| receipt.attach(vec![7_u8; length]))
    }

    #[test]
    fn a_claim_tells_whether_others_hold_the_bytes() {
        let budget = Budget::new(100, Duration::ZERO);
        let [cached] = results_of_one_job(&budget, [30]);
        let mut reply = cached.clone();
        let claim = budget.claim(&mut reply).unwrap();
        assert_eq!(reply, cached);
        assert_eq!(claim.holders(), 2);

        drop(cached);
        assert_eq!(claim.holders(), 1);
        assert_eq!(budget.reserved(), 30);

        drop(reply);
        assert_eq!(claim.holders(), 0);
        assert_eq!(budget.reserved(), 0);
        assert!(budget.register.0.lock().is_empty());
    }

    #[test]
    fn a_claim_counts_the_other_results_of_its_job() {
        let budget = Budget::new(100, Duration::ZERO);
        let [mut first, second] = results_of_one_job(&budget, [10, 40]);
        let claim = budget.claim(&mut first).unwrap();
        assert_eq!(claim.bytes(), 50);
        drop(second);
        assert_eq!(claim.bytes(), 10);
    }

    #[test]
    fn only_whole_booked_bytes_can_be_claimed() {
        let budget = Budget::new(100, Duration::ZERO);
        let [result] = results_of_one_job(&budget, [30]);
        assert!(budget.claim(&mut result.slice(..10)).is_none());
        assert!(budget.claim(&mut Bytes::copy_from_slice(&result)).is_none());
    }
}
