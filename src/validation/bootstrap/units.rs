//! The rows or groups that a bootstrap draws.

use crate::Result;
use crate::base::seed::Stream;
use crate::base::{memory, order};

pub(super) const WHAT: &str = "the bootstrap";

/// What is drawn: rows or whole groups, numbered by first row so that names do not matter.
pub(super) struct SamplingUnits {
    of_row: Vec<u32>,
    count: usize,
    /// For each class in order of first row, the units that hold it.
    classes: Vec<Vec<u32>>,
    /// The class that the fewest units hold, and its rows.
    rarest: usize,
    rarest_rows: Vec<usize>,
}

impl SamplingUnits {
    /// From the rows of each class, and the rows of each group if there are groups.
    pub(super) fn new(
        mut classes: Vec<Vec<usize>>,
        groups: Option<Vec<Vec<usize>>>,
    ) -> Result<Self> {
        let mut count = classes.iter().map(Vec::len).sum();
        let mut of_row = memory::collect(WHAT, 0..count as u32)?;
        if let Some(mut groups) = groups {
            order::by_key(&mut groups, |rows| rows[0] as u64);
            for (unit, rows) in (0..).zip(&groups) {
                rows.iter().for_each(|&row| of_row[row] = unit);
            }
            count = groups.len();
        }
        order::by_key(&mut classes, |rows| rows[0] as u64);
        let holders = |rows: &Vec<usize>| {
            let mut units = memory::collect(WHAT, rows.iter().map(|&row| of_row[row]))?;
            units.sort_unstable();
            units.dedup();
            Ok(units)
        };
        let holders: Vec<Vec<u32>> = classes.iter().map(holders).collect::<Result<_>>()?;
        let rarest = (0..classes.len()).min_by_key(|&class| holders[class].len());
        let rarest = rarest.unwrap_or(0);
        Ok(Self {
            rarest,
            rarest_rows: classes.swap_remove(rarest),
            classes: holders,
            of_row,
            count,
        })
    }

    pub(super) fn rows(&self) -> usize {
        self.of_row.len()
    }

    pub(super) fn classes(&self) -> usize {
        self.classes.len()
    }

    /// The number of units that hold the rarest class.
    pub(super) fn rarest_size(&self) -> usize {
        self.classes[self.rarest].len()
    }

    /// The rows of one resample, ascending. A class that no draw brought gets one more.
    pub(super) fn draw(&self, mut stream: Stream) -> Result<Vec<usize>> {
        let mut times = memory::filled(WHAT, self.count, 0_u32)?;
        (0..self.count).for_each(|_| times[stream.below(self.count)] += 1);
        for holders in &self.classes {
            if holders.iter().all(|&unit| times[unit as usize] == 0) {
                times[holders[stream.below(holders.len())] as usize] = 1;
            }
        }
        repeated(self.of_row.iter().map(|&unit| times[unit as usize]))
    }

    /// The rows as given, with those of the rarest class twice.
    pub(super) fn rarest_doubled(&self) -> Result<Vec<usize>> {
        let mut times = memory::filled(WHAT, self.rows(), 1)?;
        self.rarest_rows.iter().for_each(|&row| times[row] = 2);
        repeated(times.iter().copied())
    }

    /// The rows as given, with only those of the rarest class resampled, unit by unit.
    pub(super) fn rarest_redrawn(&self, mut stream: Stream) -> Result<Vec<usize>> {
        let (rows, holders) = (&self.rarest_rows, &self.classes[self.rarest]);
        let mut of_unit = memory::filled(WHAT, self.count, 0)?;
        for _ in holders {
            of_unit[holders[stream.below(holders.len())] as usize] += 1;
        }
        let mut times = memory::filled(WHAT, self.rows(), 1)?;
        (rows.iter()).for_each(|&row| times[row] = of_unit[self.of_row[row] as usize]);
        repeated(times.iter().copied())
    }
}

/// Each row as many `times` as given.
fn repeated(times: impl Iterator<Item = u32> + Clone) -> Result<Vec<usize>> {
    let times = times.map(|times| times as usize);
    let mut rows = memory::with_capacity(WHAT, times.clone().sum())?;
    for (row, times) in times.enumerate() {
        rows.extend(std::iter::repeat_n(row, times));
    }
    Ok(rows)
}
