//! Results of sources' files: made once for identical requests, and kept for a while.

mod coalesce;
mod key;
mod make;
mod memory;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use coalesce::Coalescer;
use key::Key;
pub use key::{Fingerprint, Recipe};
pub use make::{Made, download};
use memory::Memory;

use crate::engine::{Engine, Times};
use crate::model::{Options, Result};
use crate::source::{FilePath, Source};

/// Results stay booked in the memory budget while they are kept, and may have one part in this many of it.
const PARTS_OF_THE_BUDGET: u64 = 8;

pub struct Cache {
    memory: Memory,
    coalescer: Coalescer<Shared>,
}

/// The result that a request asks for.
pub struct Wanted<'a> {
    pub source_name: &'a str,
    pub source: &'a Arc<Source>,
    pub path: FilePath,
    pub options: Options,
    /// A request with other busters does not get a result that was made for an earlier one.
    pub busters: Vec<String>,
}

/// What each of the requests that waited for one result is given.
#[derive(Clone)]
struct Shared {
    made: Made,
    /// Lowered by the one request that counts as the miss. The one that began the work may have left by then.
    is_new: Arc<AtomicBool>,
}

impl Cache {
    pub fn new(most_bytes: u64, time_to_live: Duration, memory_budget: u64) -> Self {
        let most_bytes = most_bytes.min(memory_budget / PARTS_OF_THE_BUDGET);
        Self { memory: Memory::new(most_bytes, time_to_live), coalescer: Coalescer::default() }
    }

    /// An error reaches all the requests that wait for the result, and is not kept.
    pub async fn get(&self, engine: &Arc<Engine>, wanted: Wanted<'_>) -> Result<Made> {
        let Wanted { source_name, source, path, options, busters } = wanted;
        let version = source.version(&path).await?;
        let recipe = Recipe::new(&options);
        let key = recipe.key(source_name, &path, version.as_ref(), &busters);
        let make = make::make(Arc::clone(engine), Arc::clone(source), path, options, recipe);
        self.get_or_make(key, make).await
    }

    async fn get_or_make(&self, key: Key, make: impl Future<Output = Result<Made>> + Send + 'static) -> Result<Made> {
        if let Some(made) = self.memory.get(key).await {
            return Ok(hit(made));
        }
        let work = make_and_keep(self.memory.clone(), key, make);
        let Shared { made, is_new } = self.coalescer.share(key, work).await?;
        Ok(if is_new.swap(false, Ordering::Relaxed) { miss(made) } else { hit(made) })
    }
}

async fn make_and_keep(memory: Memory, key: Key, make: impl Future<Output = Result<Made>>) -> Result<Shared> {
    // Earlier work on this key may have ended since the request looked.
    if let Some(made) = memory.get(key).await {
        return Ok(Shared { made, is_new: Arc::new(AtomicBool::new(false)) });
    }
    let made = make.await?;
    memory.insert(key, made.clone()).await;
    Ok(Shared { made, is_new: Arc::new(AtomicBool::new(true)) })
}

fn miss(made: Made) -> Made {
    metrics::counter!("pantograph_cache_requests_total", "result" => "miss").increment(1);
    made
}

/// The time that the result took belongs to the miss.
fn hit(mut made: Made) -> Made {
    metrics::counter!("pantograph_cache_requests_total", "result" => "hit").increment(1);
    made.rendered.times = Times::default();
    made
}
