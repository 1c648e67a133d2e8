//! Zeroed, page-aligned memory whose allocation can fail without aborting.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result};
use crate::parallel::Workers;

const HUGE_PAGE: usize = 2 << 20;

const MOST_SPARES: usize = 8;

thread_local! {
    static SPARES: RefCell<Option<Vec<MmapMut>>> = const { RefCell::new(None) };
}

/// Until this thread ends, it uses the memory of dropped buffers again, which spares page faults.
pub fn recycle_on_this_thread() {
    SPARES.set(Some(Vec::new()));
}

pub struct Buffer<T> {
    /// Only `drop` takes it.
    memory: Option<MmapMut>,
    bytes: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let bytes = rows.saturating_mul(columns).saturating_mul(size_of::<T>());
        let memory = SPARES.with_borrow_mut(|spares| match spares {
            Some(spares) if bytes >= HUGE_PAGE => recycled(spares, bytes),
            _ => fresh(bytes),
        });
        Ok(Self {
            memory: Some(memory.ok_or(Error::OutOfMemory(bytes))?),
            bytes,
            element: PhantomData,
        })
    }

    /// For tables that grow by themselves. Like a `Vec`, it aborts if there is no memory.
    pub fn of_length(length: usize) -> Self {
        Self::zeros(length, 1).unwrap_or_else(|_| handle_alloc_error(Layout::new::<T>()))
    }

    /// A copy, cut short or padded with zeros.
    pub fn resized(&self, length: usize) -> Self {
        let (mut copy, shared) = (Self::of_length(length), length.min(self.len()));
        copy[..shared].copy_from_slice(&self[..shared]);
        copy
    }

    pub fn clear(&mut self, workers: Workers) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(self);
        let workers = workers.for_steps(bytes.len());
        workers
            .map(bytes.chunks_mut(HUGE_PAGE), |bytes| bytes.fill(0))
            .map(drop)
    }
}

fn fresh(bytes: usize) -> Option<MmapMut> {
    let memory = MmapMut::map_anon(bytes).ok()?;
    // Huge pages spare most page faults and TLB misses. It is a hint, and may be refused.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Some(memory)
}

/// A spare of about the right size, or else fresh memory with room for a later, larger buffer.
fn recycled(spares: &mut Vec<MmapMut>, bytes: usize) -> Option<MmapMut> {
    let suits = |spare: &MmapMut| (bytes..bytes.saturating_mul(3)).contains(&spare.len());
    let Some(index) = spares.iter().position(suits) else {
        spares.clear();
        return fresh(bytes.saturating_add(bytes / 2));
    };
    let mut memory = spares.swap_remove(index);
    memory[..bytes].fill(0);
    Some(memory)
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // The spares may be gone already, if the thread is ending.
        let _ = SPARES.try_with(|spares| match &mut *spares.borrow_mut() {
            Some(spares) if self.bytes >= HUGE_PAGE && spares.len() < MOST_SPARES => {
                spares.extend(self.memory.take());
            }
            _ => {}
        });
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(
            self.memory
                .as_ref()
                .map_or(&[], |memory| &memory[..self.bytes]),
        )
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(
            self.memory
                .as_mut()
                .map_or(&mut [], |memory| &mut memory[..self.bytes]),
        )
    }
}
