//! Compares every block of queries with every block of candidates, around one centre.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::groups::Ball;
use super::kernel::{BLOCK, BlockPair};
use super::quantized::{Block, PANEL, Quantizer};
use super::shortlist::{Finish, Shortlists};
use crate::Result;
use crate::base::parallel;
use crate::base::progress::Meter;
use crate::neighbors::lanes::{Kernel, Lanes};
use crate::neighbors::lists::Query;
use crate::neighbors::points::Points;

/// Few queries are cut into smaller blocks, to make about this many tasks.
const TASKS: usize = 16;

pub(super) struct Sweep<'a> {
    /// The points that are quantised, with any categories as dummy columns.
    pub(super) points: Points<'a>,
    /// The points that are measured.
    pub(super) exact: Points<'a>,
    /// The most by which a squared distance among `points` is below that among `exact`.
    pub(super) shortfall: f64,
    pub(super) k: usize,
    pub(super) meter: &'a Meter<'a>,
}

impl Sweep<'_> {
    /// Searches rows that all lie in `ball`: `mutual` ones are queries and candidates, `visitors`
    /// only queries, and `passive` ones only candidates.
    pub(super) fn run<'a>(
        &'a self,
        ball: &Ball,
        mutual: Vec<Query<'a>>,
        visitors: Vec<Query<'a>>,
        passive: &[u32],
    ) -> Result<()> {
        if mutual.is_empty() && (visitors.is_empty() || passive.is_empty()) {
            return Ok(());
        }
        let mut queries = cut(mutual);
        let mutual = queries.len();
        queries.extend(cut(visitors));

        let quantizer = Quantizer::new(self.points, ball, self.shortfall);
        let rows = queries.iter().map(|q| q.iter().map(|q| q.0).collect());
        let rows = rows.chain(passive.chunks(BLOCK).map(<[u32]>::to_vec));
        let blocks = parallel::map(rows.enumerate(), |(at, rows): (usize, Vec<u32>)| {
            self.meter.check()?;
            let block = self
                .points
                .simd
                .run(Quantize(&quantizer, self.points, ball, &rows))?;
            if at < queries.len() {
                block.with_batches()
            } else {
                Ok(block)
            }
        });
        let blocks: Vec<Block> = blocks.into_iter().collect::<Result<_>>()?;
        let quantizer = quantizer.for_blocks(&blocks);
        let passive = &blocks[queries.len()..];

        let lists = parallel::map(queries.into_iter().enumerate(), |(at, queries)| {
            let mut lists = Shortlists::new(self.exact, quantizer, self.k, (&blocks[at], queries))?;
            if at < mutual {
                self.meter.advance(self.compare(
                    quantizer,
                    (&blocks[at], &mut lists),
                    (&blocks[at], None),
                ))?;
            }
            Ok(Mutex::new(lists))
        });
        let lists: Vec<_> = lists.into_iter().collect::<Result<_>>()?;

        // A round-robin tournament: pairs that are taken up together share no block, so a lock is
        // seldom waited for, and no thread needs lists of its own.
        let seats = mutual | 1;
        parallel::try_in_order(seats as u64 * (seats / 2) as u64, |game| {
            let (round, table) = (game / (seats / 2) as u64, game % (seats / 2) as u64);
            let (round, apart) = (round as usize, table as usize + 1);
            let (a, b) = ((round + apart) % seats, (round + seats - apart) % seats);
            let (a, b) = (a.min(b), a.max(b));
            if b == mutual {
                return Ok(());
            }
            let (mut ours, mut theirs) = (lock(&lists[a]), lock(&lists[b]));
            let pairs = self.compare(
                quantizer,
                (&blocks[a], &mut ours),
                (&blocks[b], Some(&mut theirs)),
            );
            // The callback must not run while others may wait for these.
            drop((ours, theirs));
            self.meter.advance(pairs)
        })?;

        let done = parallel::map(lists.into_iter().enumerate(), |(at, lists)| {
            let mut lists = lists.into_inner().unwrap_or_else(PoisonError::into_inner);
            let unmet = if at < mutual { &[] } else { &blocks[..mutual] };
            for other in unmet.iter().chain(passive) {
                self.meter.advance(self.compare(
                    quantizer,
                    (&blocks[at], &mut lists),
                    (other, None),
                ))?;
            }
            self.points.simd.run(Finish(lists));
            Ok(())
        });
        done.into_iter().collect()
    }

    /// Returns the number of pairs of a query and a candidate that were compared.
    fn compare<'a, 'b>(
        &self,
        quantizer: Quantizer,
        ours: (&'a Block, &'a mut Shortlists<'b>),
        theirs: (&'a Block, Option<&'a mut Shortlists<'b>>),
    ) -> usize {
        let directions = 1 + usize::from(theirs.1.is_some());
        let pairs = directions * ours.0.rows.len() * theirs.0.rows.len();
        self.points.simd.run(BlockPair {
            quantizer,
            ours,
            theirs,
        });
        pairs
    }
}

struct Quantize<'a>(&'a Quantizer, Points<'a>, &'a Ball, &'a [u32]);

impl Kernel for Quantize<'_> {
    type Output = Result<Block>;

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) -> Result<Block> {
        let Self(quantizer, points, ball, rows) = self;
        quantizer.block(points, &ball.center, rows)
    }
}

fn cut(queries: Vec<Query<'_>>) -> Vec<Vec<Query<'_>>> {
    let size = (queries.len() / TASKS)
        .next_multiple_of(PANEL)
        .clamp(2 * PANEL, BLOCK);
    let blocks = queries.len().div_ceil(size);
    let mut queries = queries.into_iter();
    (0..blocks)
        .map(|_| queries.by_ref().take(size).collect())
        .collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
