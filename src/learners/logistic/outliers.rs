//! Splits a numeric column into its bulk and groups of outliers.
//!
//! The *core* is the cells near the median. From it, a walk outwards on each side adds one value
//! at a time, and starts a new group at a value that stands apart from all before it. Only the
//! cells outside the core are sorted. Neither weights, nor units, nor the order of rows play a
//! part.
//!
//! The neighbour search has a simpler rule, in `neighbors/column_stats.rs`: one distant fence, which only
//! has to keep a column's scale sane. A linear model also needs the groups, to give each a
//! coefficient, and is harmed by nearer outliers, since one far value has high leverage.

use std::cmp::Ordering;

use crate::Result;
use crate::base::float::Precision;
use crate::base::memory;

/// Moves the limits below off whole numbers, so that rounding after a change of units cannot decide
/// a comparison.
const SLACK: f64 = 1.0 + 1e-6;
/// A cell within this many typical distances of the centre is never an outlier.
const NEAR: f64 = 4.0 * SLACK;
/// An empty range this many times the scale of the nearer cells makes the cells beyond it outliers.
const APART: f64 = 10.0 * SLACK;
/// The most groups on one side. Each costs a feature or two.
const MAX_GROUPS: usize = 4;

/// A column's bulk and its groups of outliers.
pub(super) struct Partition {
    /// The lowest and the highest cell of the bulk, which differ.
    pub(super) bulk: [f64; 2],
    /// Below the bulk and above it, going outwards: each group's nearest and farthest cell.
    pub(super) groups: [Vec<[f64; 2]>; 2],
}

/// Splits the cells other than NaN, or gives `None` if they differ by no more than rounding.
pub(super) fn split(cells: &[f64]) -> Result<Option<Partition>> {
    let mut scratch = memory::with_capacity("a copy of a column", cells.len())?;
    let Some(center) = Center::find(cells, &mut scratch) else {
        return Ok(None);
    };
    scratch.clear();
    let (mut bulk, mut core) = ([center.value; 2], SquaredDistances::new(center.typical));
    let radius = NEAR * center.typical;
    for &cell in cells {
        let distance = distance(cell, center.value);
        if distance > radius {
            scratch.push(cell);
        } else if distance > center.rounding {
            core.add(distance, 1);
            if cell < bulk[0] {
                bulk[0] = cell;
            } else if cell > bulk[1] {
                bulk[1] = cell;
            }
        }
    }
    scratch.sort_unstable_by(compare);
    let lower = scratch.partition_point(|&cell| cell < center.value);
    let (below, above) = scratch.split_at_mut(lower);
    below.reverse();
    let groups = [
        split_side(below, center.value, core, &mut bulk[0]),
        split_side(above, center.value, core, &mut bulk[1]),
    ];
    Ok(Some(Partition { bulk, groups }))
}

/// Half the distance, which cannot overflow.
pub(super) fn distance(a: f64, b: f64) -> f64 {
    (0.5 * a - 0.5 * b).abs()
}

/// The groups among the `cells` of one side, nearest first. Cells of the bulk move its `edge`.
fn split_side(cells: &[f64], center: f64, core: SquaredDistances, edge: &mut f64) -> Vec<[f64; 2]> {
    let start = *edge;
    let groups = walk(cells, center, core, f64::INFINITY, edge);
    let mut bulk = core;
    let distances = cells.iter().map(|&cell| distance(cell, center));
    let within = distances.take_while(|&far| far <= distance(*edge, center));
    within.for_each(|far| bulk.add(far, 1));
    let fence = APART * core.root_mean_square();
    if bulk.root_mean_square() <= fence {
        return groups;
    }
    // A continuous tail can also dwarf the core, as when some cells are in other units.
    *edge = start;
    walk(cells, center, core, fence, edge)
}

/// Walks outwards through the distinct values and returns their groups. The bulk ends at the first
/// group, or else at `fence`.
fn walk(
    cells: &[f64],
    center: f64,
    mut inside: SquaredDistances,
    fence: f64,
    edge: &mut f64,
) -> Vec<[f64; 2]> {
    let mut left = cells.len();
    let (mut groups, mut follows_sentinel) = (Vec::<[f64; 2]>::new(), false);
    for run in cells.chunk_by(|a, b| a == b) {
        let (cell, last) = (run[0], groups.last().map_or(*edge, |group| group[1]));
        let (far, scale) = (distance(cell, center), inside.root_mean_square());
        let share = inside.share_of(far);
        // A heavy tail has wide empty ranges too, but one of them seldom doubles the distance from
        // the centre.
        let is_isolated =
            distance(cell, last) > (APART * scale).max(SLACK * distance(last, center));
        // In a long column a few cells must be very far out before they sway the fit.
        let is_apart = is_isolated && left as f64 * share > 0.01 * SLACK;
        // A heavy tail can hide a sentinel value, but does not repeat itself.
        let is_sentinel = far > NEAR * scale && (run.len() - 1) as f64 * share > 0.25 * SLACK;
        if is_apart || is_sentinel || follows_sentinel || (groups.is_empty() && far > fence) {
            if groups.len() == MAX_GROUPS {
                break;
            }
            groups.push([cell; 2]);
            inside.rescale(far);
        } else {
            *groups.last_mut().map_or(&mut *edge, |group| &mut group[1]) = cell;
        }
        inside.add(far, run.len());
        (left, follows_sentinel) = (left - run.len(), is_sentinel);
    }
    groups
}

/// The squared distances of some cells from the centre.
///
/// Cells at the centre are left out, or any 1 in a column of mostly 0 would be an outlier.
#[derive(Clone, Copy)]
struct SquaredDistances {
    /// In this unit no square overflows or vanishes.
    unit: f64,
    squares: f64,
    count: usize,
}

impl SquaredDistances {
    fn new(unit: f64) -> Self {
        Self {
            unit,
            squares: 0.0,
            count: 0,
        }
    }

    fn square(&self, distance: f64) -> f64 {
        (distance / self.unit) * (distance / self.unit)
    }

    fn add(&mut self, distance: f64, count: usize) {
        self.squares += count as f64 * self.square(distance);
        self.count += count;
    }

    fn rescale(&mut self, unit: f64) {
        self.squares /= self.square(unit);
        self.unit = unit;
    }

    fn root_mean_square(&self) -> f64 {
        (self.squares / self.count as f64).sqrt() * self.unit
    }

    /// The square of `distance`, as a multiple of the sum so far.
    fn share_of(&self, distance: f64) -> f64 {
        self.square(distance) / self.squares
    }
}

/// The median of a column, and how far its cells lie from it. Both lengths are [`distance`]s.
struct Center {
    value: f64,
    /// The distance of a typical cell, among those further away than `rounding`.
    typical: f64,
    rounding: f64,
}

impl Center {
    fn find(cells: &[f64], scratch: &mut Vec<f64>) -> Option<Self> {
        scratch.extend_from_slice(cells);
        scratch.retain(|cell| !cell.is_nan());
        let present = scratch.len();
        let is_single = scratch.iter().all(|&cell| f64::from(cell as f32) == cell);
        let precision = if is_single {
            Precision::Single
        } else {
            Precision::Double
        };
        let center = Self::of(scratch, precision)?;

        // A sentinel that fills much of a column can be its median.
        let is_other = |cell: &&f64| distance(**cell, center.value) > center.rounding;
        if 4 * scratch.len() > 3 * present {
            return Some(center);
        }
        let nearest = scratch.iter().copied().fold(f64::INFINITY, f64::min);
        scratch.clear();
        scratch.extend(cells.iter().filter(is_other));
        let others = Self::of(scratch, precision);
        Some((others.filter(|others| nearest > APART * others.typical)).unwrap_or(center))
    }

    /// Replaces `cells` by the distances that are more than rounding. `None` if there is none.
    fn of(cells: &mut Vec<f64>, precision: Precision) -> Option<Self> {
        let value = median(cells)?;
        let rounding = 0.5 * precision.rounding_error(value);
        let mut kept = 0;
        for at in 0..cells.len() {
            cells[kept] = distance(cells[at], value);
            kept += usize::from(cells[kept] > rounding);
        }
        cells.truncate(kept);
        Some(Self {
            value,
            typical: typical(cells)?,
            rounding,
        })
    }
}

/// Orders numbers that are not NaN, faster than `total_cmp`.
fn compare(a: &f64, b: &f64) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// The upper median.
fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, compare).1)
}

/// The median distance. If more cells are tied at the median than lie nearer, the typical distance
/// of the nearer cells instead. So sentinels do not set the scale of a dummy column in which they
/// outnumber the 1s.
fn typical(mut distances: &mut [f64]) -> Option<f64> {
    loop {
        let median = median(distances)?;
        let (low, high) = (median / SLACK, median * SLACK);
        let nearer = distances.iter().filter(|&&at| at < low).count();
        let tied = distances.iter().filter(|&&at| at <= high).count() - nearer;
        if nearer == 0 || tied <= nearer {
            return Some(median);
        }
        distances = distances.select_nth_unstable_by(nearer, compare).0;
    }
}
