//! The new rows of one class or cluster: their base rows, and the rule that moves them.

use std::hint::black_box;
use std::ops::Range;

use super::blend::Blend;
use super::noise::{self, Noise};
use super::quotas::{Schedule, apportion};
use super::votes::{CategoryVotes, ColumnSets};
use crate::base::input::Matrix;
use crate::base::memory;
use crate::base::seed::{self, Stream};
use crate::neighbors::InputRows;
use crate::resampling::Origin;
use crate::{Float, Result};

/// A new row's position among the bases, its origin, and the rest of its random stream.
type RowDraw = (usize, Origin, Stream);

/// How a new row's numeric columns differ from its base's.
#[derive(Debug, Clone)]
enum Displacement {
    Stay,
    /// A step toward one of the base's `width` partners. The first `own` partners have the base's
    /// class; a step toward any other goes at most halfway.
    Step {
        partners: Vec<usize>,
        width: usize,
        own: usize,
    },
    /// This noise in each column.
    Jitter(Vec<Noise>),
}

/// New rows of one class. They are duplicates of their bases until a [`Displacement`] is set.
#[derive(Debug, Clone)]
pub(in crate::resampling) struct Growth {
    class: usize,
    seed: u64,
    /// The rows that have a quota, ascending.
    bases: Vec<usize>,
    schedule: Schedule,
    rule: Displacement,
    votes: Option<CategoryVotes>,
}

impl Growth {
    /// `count` rows, spread evenly over the ascending, non-empty `pool`.
    ///
    /// `seed` is the seed of the whole run. The random stream is keyed by the pool's first row, so
    /// pools must not overlap.
    pub(in crate::resampling) fn even(
        class: usize,
        pool: &[usize],
        count: usize,
        seed: u64,
    ) -> Self {
        Self::weighted(class, pool, &vec![1; pool.len()], count, seed)
    }

    /// As [`even`](Self::even), but in proportion to `weights`, which are not all 0.
    pub(in crate::resampling) fn weighted(
        class: usize,
        pool: &[usize],
        weights: &[usize],
        count: usize,
        seed: u64,
    ) -> Self {
        let quotas = apportion(count, weights, &mut Stream::new(seed, &[pool[0], 0]));
        let used = pool.iter().copied().zip(quotas).filter(|pair| pair.1 > 0);
        let (bases, quotas): (Vec<usize>, Vec<usize>) = used.unzip();
        Self {
            class,
            seed: seed::derive(seed, &[pool[0], 1]),
            bases,
            schedule: Schedule::new(&quotas),
            rule: Displacement::Stay,
            votes: None,
        }
    }

    /// Steps toward `partners`, which holds `k` rows for each base.
    pub(in crate::resampling) fn toward(mut self, partners: Vec<usize>, k: usize) -> Self {
        self.rule = Displacement::Step {
            partners,
            width: k,
            own: k,
        };
        self
    }

    /// Gives each base one more partner, of another class.
    pub(in crate::resampling) fn and_halfway_toward(
        mut self,
        enemy: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let (before, own) = match &self.rule {
            Displacement::Step { partners, own, .. } => (&partners[..], *own),
            _ => (&[][..], 0),
        };
        let mut partners = memory::with_capacity("the partners", before.len() + self.bases.len())?;
        for (at, &base) in self.bases.iter().enumerate() {
            partners.extend(&before[at * own..][..own]);
            partners.push(enemy(base));
        }
        self.rule = Displacement::Step {
            partners,
            width: own + 1,
            own,
        };
        Ok(self)
    }

    /// Adds each column's noise.
    pub(in crate::resampling) fn jittered(mut self, noise: Vec<Noise>) -> Self {
        self.rule = Displacement::Jitter(noise);
        self
    }

    /// Fills `columns` with the most frequent value among each base's `width` rows of `voters`.
    pub(in crate::resampling) fn voted(
        mut self,
        x: InputRows<'_>,
        columns: &ColumnSets,
        voters: &[usize],
        width: usize,
    ) -> Result<Self> {
        self.votes = Some(CategoryVotes::count(x, columns, voters, width)?);
        Ok(self)
    }

    pub(in crate::resampling) fn bases(&self) -> &[usize] {
        &self.bases
    }

    pub(super) fn class(&self) -> usize {
        self.class
    }

    pub(super) fn len(&self) -> usize {
        self.schedule.len()
    }

    pub(super) fn origin(&self, turn: usize) -> Origin {
        self.draw(turn).1
    }

    #[inline]
    fn draw(&self, turn: usize) -> RowDraw {
        let at = self.schedule.base(turn);
        let base = self.bases[at];
        let mut stream = Stream::new(self.seed, &[turn]);
        let origin = match &self.rule {
            Displacement::Step {
                partners,
                width,
                own,
            } => {
                let choice = stream.below(*width);
                let reach = if choice < *own { 1.0 } else { 0.5 };
                Origin::interpolated(base, partners[at * width + choice], reach * stream.unit())
            }
            Displacement::Stay if self.votes.is_none() => Origin::Row(base),
            _ => Origin::derived(base),
        };
        (at, origin, stream)
    }

    /// Writes the new rows of these turns.
    pub(super) fn write<F: Float>(
        &self,
        mut turns: Range<usize>,
        x: &Matrix<'_, F>,
        blend: &Blend,
        out: &mut [F],
    ) {
        const AHEAD: usize = 32;
        let columns = x.ncols();
        let mut draws = Vec::with_capacity(AHEAD);
        for block in out.chunks_mut(AHEAD.saturating_mul(columns)) {
            draws.extend(turns.by_ref().take(AHEAD).map(|turn| self.draw(turn)));
            // Parents are scattered in memory. Reading the first and last value of each beforehand
            // overlaps the cache misses.
            for (_, origin, _) in &draws {
                if let Origin::Interpolated { base, neighbor, .. } = *origin {
                    black_box([base, neighbor].map(|row| (x.row(row)[0], x.row(row)[columns - 1])));
                }
            }
            for (draw, cells) in draws.drain(..).zip(block.chunks_exact_mut(columns)) {
                self.write_row(draw, x, blend, cells);
            }
        }
    }

    #[inline]
    fn write_row<F: Float>(
        &self,
        (at, origin, mut stream): RowDraw,
        x: &Matrix<'_, F>,
        blend: &Blend,
        out: &mut [F],
    ) {
        let base = x.row(origin.source());
        match origin {
            Origin::Row(_) => return out.copy_from_slice(base),
            Origin::Interpolated { neighbor, step, .. } => {
                blend.between(base, x.row(neighbor), step, out);
            }
            Origin::Derived { .. } => out.copy_from_slice(base),
        }
        if let Displacement::Jitter(noise) = &self.rule {
            noise::add(noise, &mut stream, out);
        }
        blend.round(out);
        if let Some(votes) = &self.votes {
            votes.write(at, &mut stream, x, out);
        }
    }
}
