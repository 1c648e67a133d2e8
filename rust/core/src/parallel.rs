//! Runs tasks on several threads, such that the result does not depend on how many.
//!
//! Callers cut work into tasks by the data alone, and each task owns what it writes. The calling
//! thread works too, and between tasks asks whether the user has interrupted.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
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

    /// One thread that is never interrupted, for brief work.
    pub fn alone() -> Self {
        Self::new(1, &|| false)
    }

    pub fn threads(self) -> usize {
        self.threads
    }

    /// For a long loop on the calling thread.
    pub fn check_interrupt(self) -> Result<()> {
        if (self.interrupted)() {
            Err(Error::Interrupted)
        } else {
            Ok(())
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
        self.try_map(tasks.into_iter(), |_, task| Ok(work(task)))
    }

    /// Like `map`, but it stops at an error, and returns the first in task order.
    ///
    /// `work` is given one thread's workers, so that a long task can look out for an interrupt.
    pub fn try_map<T, R: Send>(
        self,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(Workers, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let by_thread = self.drain(
            tasks.enumerate(),
            Vec::new,
            |workers, done, (index, task)| {
                let result = work(workers, task);
                let goes_on = result.is_ok();
                done.push((index, result));
                goes_on
            },
        )?;
        let mut results: Vec<_> = by_thread.into_iter().flatten().collect();
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Takes every task past every station, with the effect of two nested loops in that order.
    ///
    /// Tasks overlap like cars on an assembly line. Each thread keeps to its own stations, so
    /// that their data stays in its cache, and helps at the others only when it would be idle.
    pub fn pipeline<T: Send, S: Send>(
        self,
        tasks: Vec<T>,
        stations: Vec<S>,
        work: impl Fn(&mut T, &mut S) + Sync,
    ) -> Result<(Vec<T>, Vec<S>)> {
        let tasks: Vec<_> = tasks.into_iter().map(Mutex::new).collect();
        let stations: Vec<_> = stations.into_iter().map(Mutex::new).collect();
        // How many tasks have reached each station, and at the end how many have left the last.
        let arrived: Vec<_> = (0..=stations.len()).map(|_| AtomicUsize::new(0)).collect();
        arrived[0].store(tasks.len(), Release);
        let next_task = |station: usize| {
            let task = arrived[station + 1].load(Acquire);
            (task < arrived[station].load(Acquire)).then_some(task)
        };
        let try_work = |station: usize| {
            let mut held = next_task(station).and_then(|_| try_lock(&stations[station]))?;
            let task = next_task(station)?;
            work(&mut wait_for(&tasks[task]), &mut held);
            arrived[station + 1].store(task + 1, Release);
            Some(())
        };
        let threads = self.threads.min(stations.len()).max(1);
        self.on_threads(threads, |thread, may_go_on| {
            let own = thread * stations.len() / threads..(thread + 1) * stations.len() / threads;
            while arrived[stations.len()].load(Acquire) < tasks.len() && may_go_on() {
                let mut others = (0..own.start).rev().chain(own.end..stations.len());
                if own.clone().filter_map(try_work).count() == 0
                    && others.find_map(try_work).is_none()
                {
                    std::thread::yield_now();
                }
            }
        })?;
        Ok((unlocked(tasks), unlocked(stations)))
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
        self.drain(tasks, new_state, |_, state, task| {
            work(state, task);
            true
        })
    }

    /// Like `fold`, but it stops at an error, and returns any one.
    pub fn try_fold<T, S: Send>(
        self,
        tasks: impl Iterator<Item = T> + Send,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let new_state = || (new_state(), Ok(()));
        let states = self.drain(tasks, new_state, |_, (state, outcome), task| {
            *outcome = work(state, task);
            outcome.is_ok()
        })?;
        states
            .into_iter()
            .map(|(state, outcome)| outcome.map(|()| state))
            .collect()
    }

    /// `fold`, until `work` returns false.
    fn drain<T, S: Send>(
        self,
        tasks: impl Iterator<Item = T> + Send,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(Workers, &mut S, T) -> bool + Sync,
    ) -> Result<Vec<S>> {
        let has_failed = AtomicBool::new(false);
        let threads = self.threads.min(tasks.size_hint().1.unwrap_or(usize::MAX));
        let queue = Mutex::new(tasks);
        let states = Mutex::new(Vec::new());
        self.on_threads(threads, |_, may_go_on| {
            let mut state = new_state();
            while may_go_on() && !has_failed.load(Relaxed) {
                let Some(task) = wait_for(&queue).next() else {
                    break;
                };
                if !work(Workers::new(1, &|| !may_go_on()), &mut state, task) {
                    has_failed.store(true, Relaxed);
                }
            }
            wait_for(&states).push(state);
        })?;
        Ok(states.into_inner().expect(POISONED))
    }

    /// Gives `work` each thread's number, and a question to ask between tasks.
    fn on_threads(
        self,
        threads: usize,
        work: impl Fn(usize, &dyn Fn() -> bool) + Sync,
    ) -> Result<()> {
        let stopped = AtomicBool::new(false);
        let help = |thread| work(thread, &|| !stopped.load(Relaxed));
        let lead = || {
            work(0, &|| {
                if (self.interrupted)() {
                    stopped.store(true, Relaxed);
                }
                !stopped.load(Relaxed)
            });
        };
        if threads > 1 {
            let pool = Pool::with_at_least(threads - 1)?;
            pool.threads().in_place_scope(|scope| {
                (1..threads).for_each(|thread| scope.spawn(move |_| help(thread)));
                lead();
            });
            POOL.set(Some(pool));
        } else {
            lead();
        }
        if stopped.into_inner() {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }
}

fn unlocked<T>(items: Vec<Mutex<T>>) -> Vec<T> {
    items
        .into_iter()
        .map(|item| item.into_inner().expect(POISONED))
        .collect()
}

fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::WouldBlock) => None,
        Err(TryLockError::Poisoned(_)) => panic!("{POISONED}"),
    }
}

/// Locks without sleeping: these waits are shorter than the time it takes to wake up.
fn wait_for<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    loop {
        match try_lock(mutex) {
            Some(guard) => return guard,
            None => std::thread::yield_now(),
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
mod tests {
    use super::*;

    #[test]
    fn map_keeps_task_order() {
        let squares = Workers::new(2, &|| false)
            .map(0..1000_usize, |i| i * i)
            .unwrap();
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
