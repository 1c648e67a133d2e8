//! Zeroed, page-aligned memory whose allocation can fail without aborting.

use std::alloc::{Layout, handle_alloc_error};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result};
use crate::parallel::Workers;

const HUGE_PAGE: usize = 2 << 20;

pub struct Buffer<T> {
    memory: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let bytes = rows.saturating_mul(columns).saturating_mul(size_of::<T>());
        let memory = MmapMut::map_anon(bytes).map_err(|_| Error::OutOfMemory(bytes))?;
        // Huge pages spare most page faults and TLB misses. It is a hint, and may be refused.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self {
            memory,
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
        let workers = workers.for_steps(self.memory.len());
        workers
            .map(self.memory.chunks_mut(HUGE_PAGE), |bytes| bytes.fill(0))
            .map(drop)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory)
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory)
    }
}
