//! The value difference metric: two categories are close if they predict the classes alike.

mod scan;

use super::{InputRows, Neighbors, code_key, solve};
use crate::Result;
use crate::base::input::Matrix;
use crate::base::progress::Callback;
use crate::base::{memory, order, parallel};

/// A class and its share of a level's rows.
type Share = (u32, f64);

/// The metric fitted to all rows. Its memory is linear in the input, for any number of levels and
/// classes, as it lists only the pairs of them that occur.
#[derive(Debug)]
pub(super) struct ValueDifference {
    columns: Vec<LevelShares>,
    classes: usize,
}

#[derive(Debug)]
struct LevelShares {
    /// For each row, its level.
    levels: Vec<u32>,
    /// Where each level's shares begin, and last where they all end.
    starts: Vec<usize>,
    shares: Vec<Share>,
}

impl ValueDifference {
    pub(super) fn new(x: InputRows<'_>, classes: &[u32]) -> Result<Self> {
        let columns = parallel::map(0..x.ncols(), |column| {
            let cells = (0..x.nrows()).map(|row| (code_key(x.value(row, column)), row));
            LevelShares::new(memory::collect("the category codes", cells)?, classes)
        });
        Ok(Self {
            columns: columns.into_iter().collect::<Result<_>>()?,
            classes: classes.iter().max().map_or(0, |&last| last as usize + 1),
        })
    }

    /// For each of `bases`, its `k` nearest other `members`. Both lists are ascending.
    pub(super) fn nearest(
        &self,
        bases: &[usize],
        members: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        if self.classes <= 2 {
            return self.nearest_of_two_classes(bases, members, k, report);
        }
        let present: Vec<_> = self.columns.iter().map(|c| c.present(members)).collect();
        let present = &present;
        let from = |query: usize| {
            let table = |(column, (levels, _)): (&LevelShares, &(Vec<u32>, _))| {
                let own = column.profile(column.levels[members[query]]);
                let squared = |&level: &u32| squared_difference(own, column.profile(level));
                levels.iter().map(squared).collect()
            };
            let tables: Vec<Vec<f64>> = self.columns.iter().zip(present).map(table).collect();
            move |start: usize, sums: &mut [f64]| {
                for (table, (_, positions)) in tables.iter().zip(present) {
                    for (sum, &position) in sums.iter_mut().zip(&positions[start..]) {
                        *sum += table[position as usize];
                    }
                }
            }
        };
        scan::nearest(bases, members, k, from, report)
    }

    /// With two classes δ is twice the difference in either's share, so the order is that of the
    /// Euclidean distance between shares, and the fast search applies.
    fn nearest_of_two_classes(
        &self,
        bases: &[usize],
        members: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        let width = self.columns.len();
        let mut shares = memory::with_capacity("the rows of a class", members.len() * width)?;
        for &row in members {
            shares.extend(self.columns.iter().map(|column| {
                let (class, share) = column.profile(column.levels[row])[0];
                if class == 0 { share } else { 0.0 }
            }));
        }
        let position = |base: &usize| members.partition_point(|row| row < base);
        let queries: Vec<usize> = bases.iter().map(position).collect();
        let all: Vec<usize> = (0..members.len()).collect();
        let shares = Matrix::from_values(shares, width);
        let mut found = solve::euclidean(&shares, (&queries, &all), k, report)?;
        found.indices.mapv_inplace(|at| members[at]);
        Ok(found)
    }
}

impl LevelShares {
    /// `cells` holds each row's code and index.
    fn new(mut cells: Vec<(u64, usize)>, classes: &[u32]) -> Result<Self> {
        order::sort_keys(&mut cells);
        let mut levels = memory::filled("the category codes", cells.len(), 0)?;
        let (mut starts, mut shares) = (vec![0], Vec::new());
        let mut found = Vec::new();
        for (level, rows) in (0..).zip(cells.chunk_by(|a, b| a.0 == b.0)) {
            rows.iter().for_each(|cell| levels[cell.1] = level);
            found.clear();
            found.extend(rows.iter().map(|cell| classes[cell.1]));
            found.sort_unstable();
            let share = |same: &[u32]| (same[0], same.len() as f64 / rows.len() as f64);
            shares.extend(found.chunk_by(|a, b| a == b).map(share));
            starts.push(shares.len());
        }
        Ok(Self {
            levels,
            starts,
            shares,
        })
    }

    /// The shares of the classes that have this level, by class.
    fn profile(&self, level: u32) -> &[Share] {
        &self.shares[self.starts[level as usize]..self.starts[level as usize + 1]]
    }

    /// The levels that `members` have, and each member's position among those.
    fn present(&self, members: &[usize]) -> (Vec<u32>, Vec<u32>) {
        let each = || members.iter().map(|&row| self.levels[row]);
        let mut levels: Vec<u32> = each().collect();
        levels.sort_unstable();
        levels.dedup();
        let positions = each().map(|own| levels.partition_point(|&level| level < own) as u32);
        let positions = positions.collect();
        (levels, positions)
    }
}

/// δ², where δ sums the absolute differences of two levels' shares over the classes.
fn squared_difference(a: &[Share], b: &[Share]) -> f64 {
    let (mut a, mut b) = (a.iter().peekable(), b.iter().peekable());
    let mut sum = 0.0;
    while let Some(class) = a.peek().into_iter().chain(b.peek()).map(|s| s.0).min() {
        let share = |next: Option<&Share>| next.map_or(0.0, |&(_, share)| share);
        sum += (share(a.next_if(|s| s.0 == class)) - share(b.next_if(|s| s.0 == class))).abs();
    }
    sum * sum
}
