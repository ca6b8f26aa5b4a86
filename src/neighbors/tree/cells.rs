//! Splits the rows into nested cells of near ones. Only speed depends on where the splits fall.

use crate::base::order;
use crate::base::parallel;
use crate::neighbors::locality;
use crate::neighbors::points::{Points, sample};

/// The most children of a node, and the most rows of a leaf.
pub(super) const FAN: usize = 16;

/// The fewest and the most rows that are looked at to choose a split. A poor split near the root
/// slows every walk, so large cells get a large sample.
const SAMPLE: usize = 32;
const LARGEST_SAMPLE: usize = 512;
/// Up to this many columns without repeats, even splits are as good as any, and fill every leaf.
const EVEN_COLUMNS: usize = 5;
const ROWS_PER_TASK: usize = 2048;
/// A split of this many rows waits for memory, and is shared among the threads.
const ROWS_TO_SHARE: usize = 1 << 15;
/// The most rows planned for the leaves of one node, as splits between repeated values leave some partly empty.
const ROWS_PER_NODE: usize = 224;
/// The children that a higher node is planned to have, which leaves room for uneven splits.
const PLANNED_CHILDREN: usize = 14;

/// A run of the ordered rows. It is a leaf if it has no children.
#[derive(Debug)]
pub(super) struct Cell {
    pub(super) start: u32,
    pub(super) len: u32,
    pub(super) least_rank: u32,
    /// In the order of their least ranks, so that a walk meets the winners of a tie first.
    pub(super) children: Vec<Cell>,
}

impl Cell {
    /// Orders `rows`, and returns the cell of them all, which is never a leaf.
    pub(super) fn root(points: Points<'_>, rows: &mut [u32]) -> Self {
        if points.columns() <= EVEN_COLUMNS && !has_repeats(points, rows) {
            rows.copy_from_slice(&locality::order(points, rows.iter().copied()));
            let mut size = FAN;
            while size * FAN < rows.len() {
                size *= FAN;
            }
            return Self::even(points, rows, 0, size);
        }
        Self::node(points, rows, 0)
    }

    /// The cell of ordered `rows`, whose children have `size` of them each.
    fn even(points: Points<'_>, rows: &[u32], start: usize, size: usize) -> Self {
        let child = |(at, rows): (usize, &[u32])| match size {
            FAN => Self::leaf(points, rows, start + at * size),
            _ => Self::even(points, rows, start + at * size, size / FAN),
        };
        Self::parent(
            start,
            rows.len(),
            rows.chunks(size).enumerate().map(child).collect(),
        )
    }

    fn node(points: Points<'_>, rows: &mut [u32], start: usize) -> Self {
        let len = rows.len();
        let mut planned = if len <= ROWS_PER_NODE {
            FAN
        } else {
            ROWS_PER_NODE
        };
        while planned * PLANNED_CHILDREN < len {
            planned *= PLANNED_CHILDREN;
        }
        let mut splitter = CellSplitter::new(points);
        let mut parts = Vec::with_capacity(FAN);
        parts.push((start, rows));
        while parts.len() < FAN {
            let largest = (0..parts.len()).max_by_key(|&at| parts[at].1.len());
            let Some(at) = largest.filter(|&at| parts[at].1.len() > planned) else {
                break;
            };
            let (start, rows) = parts.swap_remove(at);
            let middle = splitter.split(rows);
            let (left, right) = rows.split_at_mut(middle);
            parts.extend([(start, left), (start + middle, right)]);
        }
        let child = |(start, rows): (usize, &mut [u32])| match rows.len() {
            ..=FAN => Self::leaf(points, rows, start),
            _ => Self::node(points, rows, start),
        };
        let mut children: Vec<Self> = match len {
            ..ROWS_PER_TASK => parts.into_iter().map(child).collect(),
            _ => parallel::map(parts, child),
        };
        // A child whose own children fit in its place saves a step of the walk.
        while let Some(at) = (0..children.len())
            .filter(|&at| (1..=FAN + 1 - children.len()).contains(&children[at].children.len()))
            .max_by_key(|&at| children[at].len)
        {
            let child = children.swap_remove(at);
            children.extend(child.children);
        }
        Self::parent(start, len, children)
    }

    fn parent(start: usize, len: usize, mut children: Vec<Self>) -> Self {
        order::by_key(&mut children, |child| child.least_rank.into());
        Self {
            start: start as u32,
            len: len as u32,
            least_rank: children[0].least_rank,
            children,
        }
    }

    fn leaf(points: Points<'_>, rows: &[u32], start: usize) -> Self {
        let ranks = rows.iter().map(|&row| points.ranks[row as usize]);
        Self {
            start: start as u32,
            len: rows.len() as u32,
            least_rank: ranks.fold(u32::MAX, u32::min),
            children: Vec::new(),
        }
    }
}

/// Whether some column has a value twice in a sample of the rows.
fn has_repeats(points: Points<'_>, rows: &[u32]) -> bool {
    let rows: Vec<&[f64]> = sample(rows, SAMPLE).map(|&row| points.row(row)).collect();
    let share_a_value = |a: &[f64], b: &[f64]| a.iter().zip(b).any(|(a, b)| a == b);
    (0..rows.len()).any(|at| {
        rows[..at]
            .iter()
            .any(|other| share_a_value(rows[at], other))
    })
}

/// Splits where a column falls into two groups. Real columns repeat their values, and a split at the
/// median would run through the repeats and leave cells that touch.
struct CellSplitter<'a> {
    points: Points<'a>,
    /// For each column of the sample: its mean, then the sum and the count of what exceeds that.
    means: Vec<f64>,
    excess: Vec<f64>,
    above: Vec<f64>,
    is_lower: Vec<bool>,
    upper: Vec<u32>,
    keys: Vec<u64>,
}

impl<'a> CellSplitter<'a> {
    fn new(points: Points<'a>) -> Self {
        let zeros = || vec![0.0; points.columns()];
        Self {
            points,
            means: zeros(),
            excess: zeros(),
            above: zeros(),
            is_lower: Vec::new(),
            upper: Vec::new(),
            keys: Vec::new(),
        }
    }

    /// Orders `rows` into two parts, and returns the length of the first.
    fn split(&mut self, rows: &mut [u32]) -> usize {
        let (points, len) = (self.points, rows.len());
        let (column, threshold) = self.choose(rows);
        let (values, width) = (&points.x.values()[column..], points.columns());
        let value = move |row: u32| values[row as usize * width];
        if len <= ROWS_PER_NODE
            && let Some(middle) = self.split_into_full_leaves(rows, value, threshold)
        {
            return middle;
        }
        // Both parts keep their order, so that rows are read from low addresses to high ones.
        self.is_lower.resize(len, false);
        let compare = |start: usize, is_lower: &mut [bool]| {
            for (is_lower, &row) in is_lower.iter_mut().zip(&rows[start..]) {
                *is_lower = value(row) <= threshold;
            }
        };
        match len {
            ..ROWS_TO_SHARE => compare(0, &mut self.is_lower),
            _ => drop(parallel::map_chunks_mut(
                &mut self.is_lower,
                ROWS_TO_SHARE / 4,
                compare,
            )),
        }
        self.upper.resize(len, 0);
        let mut middle = 0;
        for (at, &is_lower) in self.is_lower.iter().enumerate() {
            let row = rows[at];
            (rows[middle], self.upper[at - middle]) = (row, row);
            middle += usize::from(is_lower);
        }
        rows[middle..].copy_from_slice(&self.upper[..len - middle]);
        if middle.min(len - middle) > len / 16 {
            return middle;
        }
        // Such lopsided splits could make the tree as deep as the rows are many.
        let order = |&a: &u32, &b: &u32| value(a).total_cmp(&value(b)).then(a.cmp(&b));
        rows.select_nth_unstable_by(len / 2, order);
        len / 2
    }

    /// Splits at the multiple of a leaf's rows that is nearest to `threshold`, unless that would part
    /// equal values.
    fn split_into_full_leaves(
        &mut self,
        rows: &mut [u32],
        value: impl Fn(u32) -> f64,
        threshold: f64,
    ) -> Option<usize> {
        let key = |&row: &u32| locality::keyed(value(row) - threshold, row);
        self.keys.clear();
        self.keys.extend(rows.iter().map(key));
        let below = self.keys.iter().filter(|&key| key >> 63 == 0).count();
        let middle = ((below + FAN / 2) / FAN).clamp(1, (rows.len() - 1) / FAN) * FAN;
        let (lower, &mut first, _) = self.keys.select_nth_unstable(middle);
        if lower.iter().any(|key| key >> 32 == first >> 32) {
            return None;
        }
        rows.iter_mut()
            .zip(&self.keys)
            .for_each(|(row, &key)| *row = key as u32);
        Some(middle)
    }

    /// The column with the largest mean deviation, and the point halfway between the means of its
    /// lower and its upper values.
    fn choose(&mut self, rows: &[u32]) -> (usize, f64) {
        let points = self.points;
        let size = (rows.len() / 32).clamp(SAMPLE, LARGEST_SAMPLE);
        let sample = rows.iter().step_by(rows.len().div_ceil(size));
        let (count, first) = (sample.len() as f64, points.row(rows[0]));
        self.means.fill(0.0);
        self.excess.fill(0.0);
        self.above.fill(0.0);
        for &row in sample.clone() {
            for ((sum, value), first) in self.means.iter_mut().zip(points.row(row)).zip(first) {
                *sum += value - first;
            }
        }
        for (mean, first) in self.means.iter_mut().zip(first) {
            *mean = first + *mean * count.recip();
        }
        for &row in sample {
            let totals = self.excess.iter_mut().zip(&mut self.above);
            for ((excess, above), (value, mean)) in
                totals.zip(points.row(row).iter().zip(&self.means))
            {
                *excess += if value > mean { value - mean } else { 0.0 };
                *above += f64::from(value > mean);
            }
        }
        let (mut best, mut widest) = (0, 0.0);
        for (column, scale) in points.scales.iter().enumerate() {
            // Any two categories are 1 apart, as in a column of zeros and ones.
            let deviation = match column < points.numeric {
                true => self.excess[column],
                false => self.above[column] * (1.0 - self.above[column] / count),
            };
            if deviation * scale > widest {
                (best, widest) = (column, deviation * scale);
            }
        }
        let (excess, above) = (self.excess[best], self.above[best]);
        (
            best,
            self.means[best] + (excess / above - excess / (count - above)) / 2.0,
        )
    }
}
