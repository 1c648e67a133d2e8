//! Runs tasks on several threads, such that the result does not depend on how many.
//!
//! Callers cut work into tasks by the data alone, and each task owns what it writes. The calling
//! thread works too, and between tasks asks whether the user has interrupted.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, TryLockError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// Below this many elementary steps, waking a thread costs more than it saves.
const SMALL_JOB: usize = 1 << 19;
const POISONED: &str = "another task panicked";

#[derive(Clone, Copy)]
pub struct Workers<'a> {
    threads: usize,
    interrupted: &'a dyn Fn() -> bool,
}

impl<'a> Workers<'a> {
    pub fn new(threads: usize, interrupted: &'a dyn Fn() -> bool) -> Self {
        Self {
            threads,
            interrupted,
        }
    }

    /// These workers, or the calling thread alone if a job of `steps` is too small to share.
    pub fn for_steps(self, steps: usize) -> Self {
        let threads = if steps < SMALL_JOB { 1 } else { self.threads };
        Self { threads, ..self }
    }

    /// Runs `work` on every task and returns the results in task order.
    pub fn map<T, R: Send>(
        self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>> {
        let by_thread = self.fold(
            tasks.into_iter().enumerate(),
            Vec::new,
            |done, (index, task)| {
                done.push((index, work(task)));
            },
        )?;
        let mut results: Vec<_> = by_thread.into_iter().flatten().collect();
        results.sort_by_key(|&(index, _)| index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Takes every task past every station, with the effect of two nested loops in that order.
    ///
    /// Tasks overlap like cars on an assembly line. A task takes hold of the next station before
    /// it lets go of its last, so none can overtake another.
    pub fn pipeline<T: Send, S: Send>(
        self,
        tasks: Vec<T>,
        stations: Vec<S>,
        work: impl Fn(&mut T, &mut S) + Sync,
    ) -> Result<Vec<T>> {
        let stations: Vec<_> = stations.into_iter().map(Mutex::new).collect();
        let Some((first, rest)) = stations.split_first() else {
            return Ok(tasks);
        };
        let line = Self {
            threads: self.threads.min(stations.len()),
            ..self
        };
        line.map(
            tasks.into_iter().map(|task| (task, wait_for(first))),
            |(mut task, mut held)| {
                work(&mut task, &mut held);
                for station in rest {
                    held = wait_for(station);
                    work(&mut task, &mut held);
                }
                task
            },
        )
    }

    /// Runs `work` on every task with one state a thread, and returns the states.
    ///
    /// Which tasks a state saw is a matter of chance, and the caller must not let it show.
    pub fn fold<T, S: Send>(
        self,
        tasks: impl Iterator<Item = T> + Send,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) + Sync,
    ) -> Result<Vec<S>> {
        let threads = self.threads.min(tasks.size_hint().1.unwrap_or(usize::MAX));
        let queue = Mutex::new(tasks);
        let states = Mutex::new(Vec::new());
        let stopped = AtomicBool::new(false);
        let drain = |interrupted: &dyn Fn() -> bool| {
            let mut state = new_state();
            while !stopped.load(Relaxed) {
                let Some(task) = wait_for(&queue).next() else {
                    break;
                };
                work(&mut state, task);
                if interrupted() {
                    stopped.store(true, Relaxed);
                }
            }
            wait_for(&states).push(state);
        };
        if threads > 1 {
            let pool = Pool::with_at_least(threads - 1)?;
            pool.threads().in_place_scope(|scope| {
                (1..threads).for_each(|_| scope.spawn(|_| drain(&|| false)));
                drain(self.interrupted);
            });
            POOL.set(Some(pool));
        } else {
            drain(self.interrupted);
        }
        if stopped.into_inner() {
            return Err(Error::Interrupted);
        }
        Ok(states.into_inner().expect(POISONED))
    }
}

/// Locks without sleeping: these waits are shorter than the time it takes to wake up.
fn wait_for<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    loop {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(TryLockError::WouldBlock) => std::thread::yield_now(),
            Err(TryLockError::Poisoned(_)) => panic!("{POISONED}"),
        }
    }
}

thread_local! {
    /// A pool for each calling thread needs no lock, so `fork()` cannot catch one held.
    static POOL: Cell<Option<Pool>> = const { Cell::new(None) };
}

struct Pool {
    process: u32,
    threads: Option<ThreadPool>,
}

impl Pool {
    fn with_at_least(threads: usize) -> Result<Self> {
        let process = std::process::id();
        match POOL.take() {
            Some(pool)
                if pool.process == process && pool.threads().current_num_threads() >= threads =>
            {
                Ok(pool)
            }
            _ => {
                let builder = ThreadPoolBuilder::new().thread_name(|i| format!("latens-{i}"));
                Ok(Self {
                    process,
                    threads: Some(builder.num_threads(threads).build()?),
                })
            }
        }
    }

    fn threads(&self) -> &ThreadPool {
        self.threads.as_ref().expect("only drop takes the threads")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A pool inherited through `fork()` has no threads, and stopping them could hang.
        if self.process != std::process::id() {
            std::mem::forget(self.threads.take());
        }
    }
}

/// Cuts `items` into consecutive pieces of the given lengths, one for each task to own.
pub(crate) fn pieces<T>(
    mut items: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> Vec<&mut [T]> {
    let cut = |length| {
        items
            .split_off_mut(..length)
            .expect("the lengths fit the items")
    };
    lengths.into_iter().map(cut).collect()
}

#[cfg(test)]
pub(crate) const TWO: Workers = Workers {
    threads: 2,
    interrupted: &|| false,
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_keeps_task_order() {
        let squares = TWO.map(0..1000_usize, |i| i * i).unwrap();
        assert!(squares.into_iter().eq((0..1000).map(|i| i * i)));
    }

    #[test]
    fn no_task_overtakes_another_in_a_pipeline() {
        let mut visitors = vec![Vec::new(); 7];
        let workers = Workers::new(5, &|| false);
        let stations = visitors.iter_mut().collect();
        workers
            .pipeline((0..500).collect(), stations, |task, seen| seen.push(*task))
            .unwrap();
        assert!(visitors.into_iter().all(|seen| seen.into_iter().eq(0..500)));
    }

    #[test]
    fn an_interrupt_ends_an_endless_job() {
        let result = Workers::new(2, &|| true).fold(std::iter::repeat(()), || (), |_, _| ());
        assert!(matches!(result, Err(Error::Interrupted)));
    }
}
