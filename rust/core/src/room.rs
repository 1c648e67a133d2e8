//! Looks for room before a job allocates, because a `Vec` that finds none aborts the process.

use memmap2::MmapOptions;

use crate::error::{Error, Result};

/// For less than this, asking would take longer than the job.
const NEGLIGIBLE: usize = 1 << 18;
/// For whatever an estimate leaves out, and for other threads.
const MARGIN: usize = 16 << 20;

/// Fails unless `count` items of `size` bytes could be allocated now.
///
/// The memory is never touched or reserved, so a generous estimate matters only under a cap.
#[inline(always)]
pub fn room_for(count: usize, size: usize) -> Result<()> {
    match count.saturating_mul(size) {
        ..NEGLIGIBLE => Ok(()),
        bytes => probe(bytes.saturating_add(MARGIN)),
    }
}

#[cold]
fn probe(bytes: usize) -> Result<()> {
    let map = MmapOptions::new().len(bytes).no_reserve_swap().map_anon();
    map.map(drop).map_err(|_| Error::OutOfMemory(bytes))
}
