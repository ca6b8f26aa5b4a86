//! The only module that uses rayon.
//!
//! Results come back in task order and chunk sizes never depend on the thread count, so whatever
//! is folded from them has the same bits on any pool, and without one.
//!
//! Generic code is compiled again in every dependent, and rayon's is long. So tasks reach rayon
//! through trait objects, in functions that are compiled once, here.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Mutex;

#[cfg(feature = "parallel")]
use rayon::prelude::*;

use super::error::Result;

/// The number of cheap operations that makes a task worth its overhead.
pub(crate) const CHUNK: usize = 1 << 16;

/// How many rows of `columns` elements make a [`CHUNK`].
pub(crate) fn rows_per_chunk(columns: usize) -> usize {
    (CHUNK / columns.max(1)).max(1)
}

/// Runs `task` on every item.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let mut items = items.into_iter();
    map_erased(&mut || items.next(), &task)
}

/// Compiled once for each pair of types, and not for each caller.
#[inline(never)]
fn map_erased<I: Send, T: Send>(
    next: &mut dyn FnMut() -> Option<I>,
    task: &(dyn Fn(I) -> T + Sync),
) -> Vec<T> {
    let mut slots = Vec::new();
    while let item @ Some(_) = next() {
        slots.push(Slot {
            task,
            item,
            result: None,
        });
    }
    let mut jobs = Vec::<&mut dyn Job>::with_capacity(slots.len());
    for slot in &mut slots {
        jobs.push(slot);
    }
    run_all(&mut jobs);
    let mut results = Vec::with_capacity(slots.len());
    for slot in &mut slots {
        results.push(slot.result.take().expect("every task has run"));
    }
    results
}

trait Job: Send {
    fn run(&mut self);
}

struct Slot<'a, I, T> {
    task: &'a (dyn Fn(I) -> T + Sync),
    item: Option<I>,
    result: Option<T>,
}

impl<I: Send, T: Send> Job for Slot<'_, I, T> {
    fn run(&mut self) {
        if let Some(item) = self.item.take() {
            self.result = Some((self.task)(item));
        }
    }
}

#[inline(never)]
fn run_all(jobs: &mut [&mut dyn Job]) {
    #[cfg(feature = "parallel")]
    if jobs.len() > 1 {
        return (jobs.par_iter_mut().with_max_len(1)).for_each(|job| job.run());
    }
    jobs.iter_mut().for_each(|job| job.run());
}

/// Runs `task` on `0..len`, cut into ranges of `size`.
pub(crate) fn map_ranges<T: Send>(
    len: usize,
    size: usize,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    map(ranges(len, size), task)
}

#[inline(never)]
fn ranges(len: usize, size: usize) -> Vec<Range<usize>> {
    (0..len)
        .step_by(size)
        .map(|start| start..start + size.min(len - start))
        .collect()
}

/// As [`map_ranges`], with the error of the earliest range that fails.
pub(crate) fn try_map_ranges<T: Send>(
    len: usize,
    size: usize,
    task: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    map_ranges(len, size, task).into_iter().collect()
}

/// Runs `task` on chunks of `size` values, each with the position of its first value.
pub(crate) fn map_chunks_mut<V: Send, T: Send>(
    values: &mut [V],
    size: usize,
    task: impl Fn(usize, &mut [V]) -> T + Sync,
) -> Vec<T> {
    map(values.chunks_mut(size).enumerate(), |(index, chunk)| {
        task(index * size, chunk)
    })
}

/// Runs `task` on `0..len`, each thread taking the lowest number left, until one fails. The
/// error is that of the lowest number, as all below a failed one have been taken.
pub(crate) fn try_in_order(len: u64, task: impl Fn(u64) -> Result<()> + Sync) -> Result<()> {
    try_in_order_erased(len, &task)
}

fn try_in_order_erased(len: u64, task: &(dyn Fn(u64) -> Result<()> + Sync)) -> Result<()> {
    #[cfg(feature = "parallel")]
    let threads = rayon::current_num_threads() as u64;
    #[cfg(not(feature = "parallel"))]
    let threads = 1;
    let numbers = Mutex::new(0..len);
    let next = || numbers.lock().ok()?.next();
    let done = map(0..threads.min(len), |_| {
        let failure = std::iter::from_fn(next).find_map(|at| Some((at, task(at).err()?)));
        if let Ok(mut numbers) = numbers.lock() {
            numbers.start = len;
        }
        failure
    });
    let first = done.into_iter().flatten().min_by_key(|failure| failure.0);
    first.map_or(Ok(()), |(_, error)| Err(error))
}

/// Runs two tasks, side by side if a thread is free.
pub(crate) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (mut first, mut second, mut a, mut b) = (Some(first), Some(second), None, None);
    both(&mut || a = first.take().map(|task| task()), &mut || {
        b = second.take().map(|task| task())
    });
    a.zip(b).expect("both tasks have run")
}

#[inline(never)]
fn both(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    #[cfg(feature = "parallel")]
    rayon::join(first, second);
    #[cfg(not(feature = "parallel"))]
    {
        first();
        second();
    }
}

/// Sorts by an order under which equal values are interchangeable. This one is compiled for each
/// order, so prefer [`order`](super::order).
pub(crate) fn sort_by<T: Send>(values: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    #[cfg(feature = "parallel")]
    if values.len() > CHUNK / 4 {
        return values.par_sort_unstable_by(order);
    }
    values.sort_unstable_by(order);
}
