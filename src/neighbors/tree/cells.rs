//! Cuts the rows into nested cells of near ones. Only speed depends on where the cuts fall.

use super::FAN;
use crate::base::parallel;
use crate::neighbors::points::Points;

/// Rows that are looked at to choose a cut.
const SAMPLE: usize = 32;
const ROWS_PER_TASK: usize = 2048;
/// The rows that the leaves of one node usually hold, as cuts at gaps leave them partly empty.
const ROWS_PER_NODE: usize = 160;
/// The children that a higher node is planned to have, which leaves room for uneven cuts.
const PLANNED_CHILDREN: usize = 11;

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
        Self::node(points, rows, 0)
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
        let mut cutter = Cutter::new(points);
        let mut parts = Vec::with_capacity(FAN);
        parts.push((start, rows));
        while parts.len() < FAN {
            let largest = (0..parts.len()).max_by_key(|&at| parts[at].1.len());
            let Some(at) = largest.filter(|&at| parts[at].1.len() > planned) else {
                break;
            };
            let (start, rows) = parts.swap_remove(at);
            let middle = cutter.cut(rows);
            let (left, right) = rows.split_at_mut(middle);
            parts.extend([(start, left), (start + middle, right)]);
        }
        let child = |(start, rows): (usize, &mut [u32])| match rows.len() {
            ..=FAN => Self::leaf(points, rows, start),
            _ => Self::node(points, rows, start),
        };
        let mut children = match len {
            ..ROWS_PER_TASK => parts.into_iter().map(child).collect(),
            _ => parallel::map(parts, child),
        };
        children.sort_unstable_by_key(|child| child.least_rank);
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

/// Cuts where a column falls into two groups. Real columns repeat their values, and a cut at the
/// median would run through the repeats and leave cells that touch.
struct Cutter<'a> {
    points: Points<'a>,
    /// For each column of the sample: its mean, then the sum and the count of what exceeds that.
    means: Vec<f64>,
    excess: Vec<f64>,
    above: Vec<f64>,
    values: Vec<f64>,
}

impl<'a> Cutter<'a> {
    fn new(points: Points<'a>) -> Self {
        let zeros = || vec![0.0; points.columns()];
        Self {
            points,
            means: zeros(),
            excess: zeros(),
            above: zeros(),
            values: Vec::new(),
        }
    }

    /// Orders `rows` into two parts, and returns the length of the first.
    fn cut(&mut self, rows: &mut [u32]) -> usize {
        let (points, len) = (self.points, rows.len());
        let (column, threshold) = self.choose(rows);
        let value = |row: u32| points.row(row)[column];
        // Reading first lets the cache misses overlap.
        self.values.clear();
        self.values.extend(rows.iter().map(|&row| value(row)));
        let mut middle = 0;
        for (at, &value) in self.values.iter().enumerate() {
            rows.swap(at, middle);
            middle += usize::from(value <= threshold);
        }
        if middle.min(len - middle) > len / 16 {
            return middle;
        }
        // Such lopsided cuts could make the tree as deep as the rows are many.
        let order = |&a: &u32, &b: &u32| value(a).total_cmp(&value(b)).then(a.cmp(&b));
        rows.select_nth_unstable_by(len / 2, order);
        len / 2
    }

    /// The column with the largest mean deviation, and the point halfway between the means of its
    /// lower and its upper values.
    fn choose(&mut self, rows: &[u32]) -> (usize, f64) {
        let points = self.points;
        let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE));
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
            let spread = match column < points.numeric {
                true => self.excess[column],
                false => self.above[column] * (1.0 - self.above[column] / count),
            };
            if spread * scale > widest {
                (best, widest) = (column, spread * scale);
            }
        }
        let (excess, above) = (self.excess[best], self.above[best]);
        (
            best,
            self.means[best] + (excess / above - excess / (count - above)) / 2.0,
        )
    }
}
