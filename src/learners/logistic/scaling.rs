//! How the cells of a numeric column become features.
//!
//! The first feature is the standardised value, clipped to the bounds. Each group of outliers adds
//! a step feature, which ramps up over the empty range before the group, and a slope feature if its
//! values differ. Over that range, the features of the values nearer the centre ramp down to 0, so
//! outliers do not influence their coefficients. The logit is thus a continuous linear spline of
//! the cell.

use super::outliers::{self, Partition, distance};
use crate::Result;
use crate::base::float::power_of_two_below;
use crate::base::solve::dot;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Scaling {
    /// The weighted mean and standard deviation of the bulk.
    pub(super) mean: f64,
    pub(super) deviation: f64,
    /// Below the bulk, and above it.
    pub(super) tails: [Tail; 2],
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tail {
    /// Where the column's coefficient stops applying.
    pub(super) bound: f64,
    /// The nearest and the farthest cell of each group of outliers, going outwards.
    pub(super) groups: Vec<[f64; 2]>,
}

/// The maximum of a group's features. Saved coefficients depend on it. At the default penalty three
/// outliers of one rare class then get a probability near 0.8. A greater height would let a single
/// row decide, and cost Newton steps.
const HEIGHT: f64 = 4.0;

/// The direction of each tail.
pub(super) const OUTWARDS: [f64; 2] = [-1.0, 1.0];

impl Tail {
    /// The number of features of its outliers.
    fn width(&self) -> usize {
        let each = self
            .groups
            .iter()
            .map(|[near, far]| 1 + usize::from(near != far));
        each.sum()
    }
}

impl Scaling {
    /// Learns from cells with these shares of the weight. `None` if they do not vary.
    pub(super) fn fit(cells: &[f64], shares: &[f64]) -> Result<Option<Self>> {
        let Some(Partition { bulk, groups }) = outliers::split(cells)? else {
            return Ok(None);
        };
        let (mean, deviation) = moments(cells, shares, bulk);
        if deviation < f64::MIN_POSITIVE {
            return Ok(None);
        }
        let tails = [0, 1].map(|side| {
            let (edge, groups, outwards) = (bulk[side], &groups[side], OUTWARDS[side]);
            // New rows reach a little further than those of training.
            let room = groups.first().map_or(f64::MAX, |g| distance(g[0], edge));
            let bound = (edge + outwards * deviation.min(room)).clamp(f64::MIN, f64::MAX);
            let groups = groups.clone();
            Tail { bound, groups }
        });
        Ok(Some(Self {
            mean,
            deviation,
            tails,
        }))
    }

    /// The number of features.
    pub(super) fn width(&self) -> usize {
        1 + self.tails.iter().map(Tail::width).sum::<usize>()
    }

    /// What a cell counts as in the first feature, in the column's units.
    #[inline]
    pub(super) fn bounded(&self, cell: f64) -> f64 {
        if (self.tails[0].bound <= cell) & (cell <= self.tails[1].bound) {
            return cell;
        }
        if cell.is_nan() {
            return self.mean;
        }
        let side = usize::from(cell > self.tails[1].bound);
        let Tail { bound, groups } = &self.tails[side];
        groups.first().map_or(*bound, |&[first, _]| {
            let part = progress(cell, [*bound, first], OUTWARDS[side]);
            (1.0 - part) * bound + part * self.mean
        })
    }

    /// Appends the features of `cells`, one after the other.
    pub(super) fn encode(&self, cells: &[f64], features: &mut Vec<f64>) {
        // The difference of halves cannot overflow.
        let standard = |cell: f64| (0.5 * cell - 0.5 * self.mean) / self.deviation * 2.0;
        let first = features.len();
        let [low, high] = [self.tails[0].bound, self.tails[1].bound];
        // A fold with no early exit vectorises.
        let is_within =
            (cells.iter()).fold(true, |all, &cell| all & (low <= cell) & (cell <= high));
        match is_within {
            true => features.extend_from_slice(cells),
            false => features.extend(cells.iter().map(|&cell| self.bounded(cell))),
        }
        // In a loop of its own, the division vectorises.
        features[first..]
            .iter_mut()
            .for_each(|cell| *cell = standard(*cell));
        for (tail, outwards) in self.tails.iter().zip(OUTWARDS) {
            let Some(&[nearest, _]) = tail.groups.first() else {
                continue;
            };
            let mut from = tail.bound;
            if cells
                .iter()
                .all(|&cell| progress(cell, [from, nearest], outwards) == 0.0)
            {
                features.resize(features.len() + tail.width() * cells.len(), 0.0);
                continue;
            }
            for (at, &[near, far]) in tail.groups.iter().enumerate() {
                let to_next = tail.groups.get(at + 1).map(|next| [far, next[0]]);
                let left =
                    |cell| to_next.map_or(1.0, |range| 1.0 - progress(cell, range, outwards));
                for &way in &[[from, near], [near, far]][..1 + usize::from(near != far)] {
                    let feature = |&cell: &f64| HEIGHT * progress(cell, way, outwards) * left(cell);
                    features.extend(cells.iter().map(feature));
                }
                from = far;
            }
        }
    }
}

/// How far `cell` is along the way from `from` to `to`, clipped to [0, 1]. For NaN it is 0.
#[inline]
fn progress(cell: f64, [from, to]: [f64; 2], outwards: f64) -> f64 {
    if outwards * cell >= outwards * to {
        1.0
    } else if outwards * cell > outwards * from {
        distance(cell, from) / distance(to, from)
    } else {
        0.0
    }
}

/// The weighted mean and standard deviation of the cells from `low` to `high`.
fn moments(cells: &[f64], shares: &[f64], [low, high]: [f64; 2]) -> (f64, f64) {
    // In this unit no square overflows or vanishes. Measuring from the lowest value keeps the
    // digits of a column that is far from 0.
    let unit = power_of_two_below(high.max(-low));
    let (per_unit, origin) = (unit.recip(), low / unit);
    let in_bulk = |cell: f64| (low <= cell) & (cell <= high);
    let value = |cell: f64| cell * per_unit - origin;
    let mass = weighted_sum(cells, shares, in_bulk, |_| 1.0);
    let center = weighted_sum(cells, shares, in_bulk, value) / mass;
    let variance = weighted_sum(cells, shares, in_bulk, |cell| {
        (value(cell) - center) * (value(cell) - center)
    }) / mass;
    let mean = ((origin + center) * unit).clamp(low, high);
    (mean, (variance.sqrt() * unit).min(f64::MAX))
}

/// The sum of `term` times the share over the cells that are `included`, in lanes that vectorise.
fn weighted_sum(
    cells: &[f64],
    shares: &[f64],
    included: impl Fn(f64) -> bool,
    term: impl Fn(f64) -> f64,
) -> f64 {
    const CHUNK: usize = 256;
    let mut terms = [0.0; CHUNK];
    let chunk = |(cells, shares): (&[f64], &[f64])| {
        for (place, &cell) in terms.iter_mut().zip(cells) {
            *place = if included(cell) { term(cell) } else { 0.0 };
        }
        dot(&terms[..cells.len()], shares)
    };
    cells
        .chunks(CHUNK)
        .zip(shares.chunks(CHUNK))
        .map(chunk)
        .sum()
}
