//! Splits a numeric column into its bulk and groups of outliers.
//!
//! The *core* is the cells near the median. From it, a walk outwards on each side adds one value
//! at a time, and starts a new group at a value that stands apart from all before it. Only the
//! cells outside the core are sorted. Neither weights, nor units, nor the order of rows play a part.

use crate::Result;
use crate::base::memory;

/// Keeps whole numbers off the limits below, where the rounding of other units would decide.
const SLACK: f64 = 1.0 + 1e-6;
/// A cell within this many spreads of the centre is never an outlier.
const NEAR: f64 = 4.0 * SLACK;
/// An empty stretch of this many spreads sets the cells beyond it apart.
const APART: f64 = 10.0 * SLACK;
/// The most groups on one side. Each costs a feature or two.
const MAX_GROUPS: usize = 4;

/// A column's cells that belong together.
pub(super) struct Split {
    /// The lowest and the highest cell of the bulk, which differ.
    pub(super) bulk: [f64; 2],
    /// Below the bulk and above it, going outwards: each group's nearest and farthest cell.
    pub(super) groups: [Vec<[f64; 2]>; 2],
}

/// Splits the cells other than NaN, or gives `None` if they differ by no more than rounding.
pub(super) fn split(cells: &[f64]) -> Result<Option<Split>> {
    let mut scratch = memory::with_capacity("a copy of a column", cells.len())?;
    let Some(center) = Center::find(cells, &mut scratch) else {
        return Ok(None);
    };
    scratch.clear();
    let (mut bulk, mut core) = ([center.value; 2], Spread::new(center.typical));
    let radius = NEAR * center.typical;
    for &cell in cells {
        let distance = distance(cell, center.value);
        if distance > radius {
            scratch.push(cell);
        } else if distance > center.rounding {
            core.add(distance, 1);
            bulk = [bulk[0].min(cell), bulk[1].max(cell)];
        }
    }
    scratch.sort_unstable_by(f64::total_cmp);
    let lower = scratch.partition_point(|&cell| cell < center.value);
    let (below, above) = scratch.split_at_mut(lower);
    below.reverse();
    let groups = [
        split_side(below, center.value, core, &mut bulk[0]),
        split_side(above, center.value, core, &mut bulk[1]),
    ];
    Ok(Some(Split { bulk, groups }))
}

/// Half the distance, which cannot overflow.
pub(super) fn distance(a: f64, b: f64) -> f64 {
    (0.5 * a - 0.5 * b).abs()
}

/// The groups among the `cells` of one side, nearest first. Cells of the bulk move its `edge`.
fn split_side(cells: &[f64], center: f64, core: Spread, edge: &mut f64) -> Vec<[f64; 2]> {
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
    // A tail with no gap can flatten the core too, as when some cells are in other units.
    *edge = start;
    walk(cells, center, core, fence, edge)
}

/// Takes in one value after another. The bulk ends at the first group, or else at `fence`.
fn walk(
    cells: &[f64],
    center: f64,
    mut inside: Spread,
    fence: f64,
    edge: &mut f64,
) -> Vec<[f64; 2]> {
    let mut left = cells.len();
    let (mut groups, mut follows_sentinel) = (Vec::<[f64; 2]>::new(), false);
    for run in cells.chunk_by(|a, b| a == b) {
        let (cell, last) = (run[0], groups.last().map_or(*edge, |group| group[1]));
        let (far, spread) = (distance(cell, center), inside.root_mean_square());
        let share = inside.share_of(far);
        // A heavy tail has wide gaps of its own, but seldom doubles its length in one.
        let is_gap = distance(cell, last) > (APART * spread).max(SLACK * distance(last, center));
        // In a long column a few cells must be very far out before they sway the fit.
        let is_apart = is_gap && left as f64 * share > 0.01 * SLACK;
        // A heavy tail can hide a sentinel value, but does not repeat itself.
        let is_sentinel = far > NEAR * spread && (run.len() - 1) as f64 * share > 0.25 * SLACK;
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
struct Spread {
    /// In this unit no square overflows or vanishes.
    unit: f64,
    squares: f64,
    count: usize,
}

impl Spread {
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
    /// That of a typical cell, among those further away than `rounding`.
    typical: f64,
    rounding: f64,
}

impl Center {
    fn find(cells: &[f64], scratch: &mut Vec<f64>) -> Option<Self> {
        scratch.extend(cells.iter().filter(|cell| !cell.is_nan()));
        let present = scratch.len();
        let is_single = scratch.iter().all(|&cell| f64::from(cell as f32) == cell);
        let center = Self::of(scratch, is_single)?;

        // A sentinel that fills much of a column can be its median.
        let is_other = |cell: &&f64| distance(**cell, center.value) > center.rounding;
        if 4 * scratch.len() > 3 * present {
            return Some(center);
        }
        let nearest = scratch.iter().copied().fold(f64::INFINITY, f64::min);
        scratch.clear();
        scratch.extend(cells.iter().filter(is_other));
        let others = Self::of(scratch, is_single);
        Some((others.filter(|others| nearest > APART * others.typical)).unwrap_or(center))
    }

    /// Replaces `cells` by the distances that are more than rounding. `None` if there is none.
    fn of(cells: &mut Vec<f64>, is_single: bool) -> Option<Self> {
        let value = median(cells)?;
        let rounding = 0.5 * rounding_error(value, is_single);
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

/// How far a few operations can move `value`, in `f32` if every cell of its column is one.
fn rounding_error(value: f64, is_single: bool) -> f64 {
    let (epsilon, steps) = match is_single {
        true => (f64::from(f32::EPSILON), 4.0),
        false => (f64::EPSILON, 64.0),
    };
    let step = value.abs() * epsilon;
    // Whole numbers differ in earnest for as long as the type holds them all.
    (steps * step).min(if step < 2.0 { 0.75 } else { f64::MAX })
}

/// The upper median.
fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The median distance, unless more cells share that one than lie nearer, and then the typical one
/// of those. So sentinels do not set the scale of a dummy column in which they outnumber the 1s.
fn typical(mut distances: &mut [f64]) -> Option<f64> {
    loop {
        let median = median(distances)?;
        let (low, high) = (median / SLACK, median * SLACK);
        let nearer = distances.iter().filter(|&&at| at < low).count();
        let tied = distances.iter().filter(|&&at| at <= high).count() - nearer;
        if nearer == 0 || tied <= nearer {
            return Some(median);
        }
        distances = distances.select_nth_unstable_by(nearer, f64::total_cmp).0;
    }
}
