//! The search on categorical columns with many levels, such as a customer id.
//!
//! A tree cannot prune on such a column: nearly every box spans the query's code, so its bound
//! lacks the mismatch that nearly every row inside has. But two rows either share the level, or are
//! one fixed cost further apart. So the column is taken out of the points, and the search is split:
//!
//! 1. the rows of each level are searched among themselves;
//! 2. the queries whose k-th distance still reaches the cost of a mismatch search all rows, with
//!    that cost added to every distance.
//!
//! With several such columns both parts are split again. Each pair of rows is then measured in one
//! *pass*, that of the columns in which it differs. A pass walks past rows that share one of its
//! mismatched levels, but only past fewer than k, since an earlier pass found them nearer.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::encoding::code_key;
use super::lists::{self, Entry, Lists, Member, Query, Ranked};
use super::points::{Mismatches, Points, sample};
use super::tree::Tree;
use crate::Result;
use crate::base::input::Matrix;
use crate::base::progress::Meter;
use crate::base::{memory, order, parallel};

const WHAT: &str = "the rows to search";
/// The number of rows that are looked at to count a column's levels.
const SAMPLE: usize = 256;
/// With fewer levels in the sample, the tree separates them well enough.
const MANY_LEVELS: usize = 20;
/// The passes may number two to the power of this.
const MAX_COLUMNS: usize = 10;
/// Putting a row in a tree and walking it costs about as much as measuring this many pairs.
const PAIRS_PER_ROW: usize = 12;
const ROWS_PER_TASK: usize = 4096;

/// Points, divided into their columns with many levels and the rest.
pub(super) struct CategorySplit<'a> {
    points: Points<'a>,
    /// The columns that are taken out, from the most levels to the fewest.
    columns: Vec<usize>,
    /// For each of them, the chance that two rows share a level.
    match_rates: Vec<f64>,
    rest: Matrix<'static, f64>,
    rest_scales: Vec<f64>,
}

/// A row in a pass.
struct Participant<'a> {
    /// Its level in the column that is being split.
    level: u64,
    row: u32,
    is_candidate: bool,
    list: Option<&'a mut [Entry]>,
}

impl<'a> CategorySplit<'a> {
    /// `None` if no column has many levels among the `candidates`.
    pub(super) fn new(points: Points<'a>, candidates: &[u32]) -> Result<Option<Self>> {
        let mut found: Vec<(usize, usize, f64)> = (points.numeric..points.columns())
            .map(|column| {
                let (levels, match_rate) = count_levels(points, candidates, column);
                (column, levels, match_rate)
            })
            .filter(|found| found.1 >= MANY_LEVELS)
            .collect();
        if found.is_empty() {
            return Ok(None);
        }
        order::by_key(&mut found, |found| !(found.1 as u64));
        found.truncate(MAX_COLUMNS);
        let columns: Vec<usize> = found.iter().map(|found| found.0).collect();

        let kept: Vec<usize> = (0..points.columns())
            .filter(|column| !columns.contains(column))
            .collect();
        // If no column is left, one of zeros stands in.
        let width = kept.len().max(1);
        let mut rest_scales: Vec<f64> = kept.iter().map(|&at| points.scales[at]).collect();
        rest_scales.resize(width, 0.0);
        let mut values = memory::filled(WHAT, points.x.nrows() * width, 0.0)?;
        let size = parallel::rows_per_chunk(width) * width;
        parallel::map_chunks_mut(&mut values, size, |start, chunk| {
            for (row, out) in (start / width..).zip(chunk.chunks_mut(width)) {
                let row = points.x.row(row);
                out.iter_mut()
                    .zip(&kept)
                    .for_each(|(out, &at)| *out = row[at]);
            }
        });
        Ok(Some(Self {
            points,
            columns,
            match_rates: found.iter().map(|found| found.2).collect(),
            rest: Matrix::from_values(values, width),
            rest_scales,
        }))
    }

    /// The points without the columns that are taken out.
    pub(super) fn rest(&self) -> Points<'_> {
        Points {
            x: &self.rest,
            scales: &self.rest_scales,
            ..self.points
        }
    }

    /// About how many trees each of `rows` rows will be put in, if the columns are independent.
    pub(super) fn passes(&self, rows: f64) -> f64 {
        fn count(rows: f64, match_rates: &[f64]) -> f64 {
            match match_rates {
                _ if rows <= 2.0 * PAIRS_PER_ROW as f64 => 0.25,
                [] => 1.0,
                [rate, rest @ ..] => count(rows * rate, rest) + count(rows, rest),
            }
        }
        count(rows, &self.match_rates)
    }

    /// Fills the lists of `members`, and advances `meter` by `units`.
    pub(super) fn search(
        &self,
        members: &[Member],
        lists: &mut Lists,
        (meter, units): (&Meter<'_>, u64),
    ) -> Result<()> {
        let rows = self.points.x.nrows();
        let mut by_row = lists.by_row(members, rows);
        let participant = |member: &Member| Participant {
            level: 0,
            row: member.row,
            is_candidate: member.candidate,
            list: by_row[member.row as usize].take(),
        };
        let mut participants = memory::collect(WHAT, members.iter().map(participant))?;
        drop(by_row);
        let passes = Passes {
            split: self,
            positions: memory::collect(WHAT, (0..rows).map(|_| AtomicU32::new(0)))?,
            meter,
        };
        meter.advance(passes.run(&mut participants, &self.columns, &[], units)?)
    }
}

/// The number of levels in a sample of `rows`, and the share of its pairs that have the same one.
fn count_levels(points: Points<'_>, rows: &[u32], column: usize) -> (usize, f64) {
    let keys = sample(rows, SAMPLE).map(|&row| (code_key(points.row(row)[column]), 0));
    let mut keys: Vec<(u64, usize)> = keys.collect();
    order::sort_keys(&mut keys);
    let levels = keys.chunk_by(|a, b| a == b);
    let pairs: usize = levels.clone().map(|run| run.len() * (run.len() - 1)).sum();
    (levels.count(), pairs as f64 / keys.len().pow(2) as f64)
}

struct Passes<'a> {
    split: &'a CategorySplit<'a>,
    /// Scratch space: each row's position in its current pass. No row is in two passes at once.
    positions: Vec<AtomicU32>,
    meter: &'a Meter<'a>,
}

impl Passes<'_> {
    /// Offers each query the candidates that differ from it in all the `mismatched` columns, given
    /// that the `rows` agree in every other column that is not `unsplit`. Returns how many of the
    /// `units` of progress it has not reported.
    fn run(
        &self,
        rows: &mut [Participant<'_>],
        unsplit: &[usize],
        mismatched: &[usize],
        units: u64,
    ) -> Result<u64> {
        let points = self.split.points;
        let mismatches = Mismatches::new(points, mismatched);
        let least = mismatches.add_to(0.0);
        let queries = rows.iter().filter(|row| row.wants(least)).count();
        let candidates = rows.iter().filter(|row| row.is_candidate).count();
        if queries as u64 * candidates as u64 <= (PAIRS_PER_ROW * (queries + candidates)) as u64 {
            if queries > 0 {
                self.measure_all(rows, mismatches);
            }
            return Ok(units);
        }
        let [column, unsplit @ ..] = unsplit else {
            return self.search_tree(rows, mismatches, (queries, units));
        };

        for row in rows.iter_mut() {
            row.level = code_key(points.row(row.row)[*column]);
        }
        rows.sort_by_key(|row| row.level);
        if rows[0].level == rows[rows.len() - 1].level {
            return self.run(rows, unsplit, mismatched, units);
        }
        let per_row = units / 2 / rows.len() as u64;
        let left = units - per_row * rows.len() as u64;
        let done = parallel::map(whole_levels(rows), |rows| {
            self.meter.check()?;
            let mut unreported = 0;
            for level in rows.chunk_by_mut(|a, b| a.level == b.level) {
                let units = per_row * level.len() as u64;
                unreported += self.run(level, unsplit, mismatched, units)?;
            }
            self.meter.advance(unreported)
        });
        done.into_iter().collect::<Result<()>>()?;
        // Points are read fastest in the order in which they lie in memory.
        rows.sort_by_key(|row| row.row);
        self.run(rows, unsplit, &[mismatched, &[*column]].concat(), left)
    }

    fn measure_all(&self, rows: &mut [Participant<'_>], mismatches: Mismatches<'_>) {
        let (points, least) = (self.split.points, mismatches.add_to(0.0));
        let candidates = rows.iter().filter(|row| row.is_candidate);
        let candidates: Vec<Ranked> = candidates.map(|row| points.ranked(row.row)).collect();
        let mut others = Vec::new();
        for (row, list) in rows.iter_mut().filter_map(|row| row.query(least)) {
            let is_new = |other: &&Ranked| other.row != row && mismatches.hold(row, other.row);
            others.clear();
            others.extend(candidates.iter().filter(is_new));
            points.measure(row, &others, list);
        }
    }

    fn search_tree(
        &self,
        rows: &mut [Participant<'_>],
        mismatches: Mismatches<'_>,
        (len, units): (usize, u64),
    ) -> Result<u64> {
        let points = Points {
            mismatches,
            ..self.split.rest()
        };
        let least = mismatches.add_to(0.0);
        let candidates = rows.iter().filter(|row| row.is_candidate);
        let mut tree = Tree::new(points, candidates.map(|row| row.row).collect());
        let (mut waiting, mut outsiders) = (Vec::with_capacity(rows.len()), Vec::new());
        for (at, row) in (0..).zip(rows) {
            self.positions[row.row as usize].store(at, Relaxed);
            if !row.is_candidate && row.wants(least) {
                outsiders.push(row.row);
            }
            waiting.push(row.query(least));
        }
        let take = |row: u32| waiting[self.positions[row as usize].load(Relaxed) as usize].take();
        let queries = tree.query_order(outsiders).filter_map(take).collect();
        tree.answer(queries, self.meter, units / len as u64)?;
        Ok(units % len as u64)
    }
}

impl Participant<'_> {
    /// Whether it is a query that a row at the squared distance `least` could be a neighbour of.
    fn wants(&self, least: f64) -> bool {
        (self.list.as_ref()).is_some_and(|list| lists::limit(list) >= least)
    }

    fn query(&mut self, least: f64) -> Option<Query<'_>> {
        let is_wanting = self.wants(least);
        Some((self.row, self.list.as_deref_mut().filter(|_| is_wanting)?))
    }
}

/// Cuts rows that are sorted by level into tasks, without dividing a level.
fn whole_levels<'a, 'b>(mut rows: &'a mut [Participant<'b>]) -> Vec<&'a mut [Participant<'b>]> {
    let mut tasks = Vec::new();
    while let Some(last) = rows[..rows.len().min(ROWS_PER_TASK)].last() {
        let (level, task);
        level = last.level;
        (task, rows) = rows.split_at_mut(rows.partition_point(|row| row.level <= level));
        tasks.push(task);
    }
    tasks
}
