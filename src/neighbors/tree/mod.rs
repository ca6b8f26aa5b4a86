//! A k-d tree with up to sixteen children to a node and rows to a leaf, measured side by side.
//!
//! `cells` decides which rows go together, and `nodes` lays them out and walks them. A query first
//! walks a copy in `f32` (`screen`), which halves the memory that it reads, and the few rows that
//! pass are measured exactly. With few columns, or where `f32` cannot tell the rows apart, it walks a
//! copy in `f64` (`exact`).

mod cells;
mod exact;
mod frame;
mod nodes;
mod screen;

use super::lists::{Lists, Member, Query, Ranked};
use super::points::Points;
use crate::Result;
use crate::base::parallel;
use crate::base::progress::Meter;
use cells::Cell;
use frame::Frame;
use nodes::Node;
pub(super) use nodes::Work;

const QUERIES_PER_TASK: usize = 256;
/// Up to this many columns, `f32` saves less than measuring the survivors again costs.
const EXACT_COLUMNS: usize = 4;
/// A tree of fewer values stays in the cache, in whatever order the queries come.
const CACHED_VALUES: usize = 1 << 17;

#[derive(Debug)]
pub(super) struct Tree<'a> {
    points: Points<'a>,
    /// The candidates, leaf by leaf.
    rows: Vec<Ranked>,
    root: Cell,
    /// The `f32` and `f64` copies, each made when a query first needs it.
    rounded: Option<Node<f32>>,
    exact: Option<Node<f64>>,
    frame: Option<Frame>,
}

impl<'a> Tree<'a> {
    /// A tree of at least one row.
    pub(super) fn new(points: Points<'a>, mut rows: Vec<u32>) -> Self {
        let frame = (points.columns() > EXACT_COLUMNS)
            .then(|| Frame::new(points, &rows))
            .flatten();
        let root = Cell::root(points, &mut rows);
        Self {
            points,
            rows: rows.iter().map(|&row| points.ranked(row)).collect(),
            root,
            rounded: None,
            exact: None,
            frame,
        }
    }

    /// Fills the lists of the queries among `members`, whose candidates are this tree's rows.
    pub(super) fn search(
        mut self,
        members: &[Member],
        lists: &mut Lists,
        meter: &Meter<'_>,
    ) -> Result<()> {
        let outsiders = members.iter().filter(|m| !m.candidate).map(|m| m.row);
        let order = self.query_order(outsiders.collect());
        let mut by_row = lists.by_row(members, self.points.x.nrows());
        let queries = order
            .filter_map(|row| Some((row, by_row[row as usize].take()?)))
            .collect();
        drop(by_row);
        self.answer(queries, meter, self.rows.len() as u64)
            .map(drop)
    }

    /// The tree's rows and then `outsiders`, in an order in which each query finds the nodes of the
    /// last one still in the cache.
    pub(super) fn query_order(&self, mut outsiders: Vec<u32>) -> impl Iterator<Item = u32> {
        if self.rows.len() * self.points.columns() > CACHED_VALUES && !outsiders.is_empty() {
            Cell::root(self.points, &mut outsiders);
        }
        self.rows.iter().map(|ranked| ranked.row).chain(outsiders)
    }

    /// Fills the lists, which are vacant unless the points have mismatches, and advances `meter` by
    /// `units` for each. Returns the work of the walk in `f32`, and of that in `f64`.
    pub(super) fn answer(
        &mut self,
        mut queries: Vec<Query<'_>>,
        meter: &Meter<'_>,
        units: u64,
    ) -> Result<[Work; 2]> {
        let (points, rows) = (self.points, &self.rows[..]);
        let advance = |queries: usize| meter.advance(queries as u64 * units);
        let mut total = [Work::default(); 2];
        if let Some(frame) = &self.frame {
            let convert = |row: &[f64], out: &mut [f32]| frame.convert(row, out);
            let root = match &mut self.rounded {
                Some(root) => root,
                none => none.insert(Node::new(&self.root, rows, points, &convert)?.0),
            };
            let done = parallel::map(queries.chunks_mut(QUERIES_PER_TASK), |queries| {
                meter.check()?;
                let len = queries.len();
                let (work, left) = points.simd.run(screen::ScreenWalk {
                    root,
                    frame,
                    rows,
                    points,
                    queries,
                });
                advance(len - left.len()).map(|()| (work, left))
            });
            queries.clear();
            for task in done {
                let (work, left) = task?;
                total[0].add(work);
                queries.extend(left);
            }
        }
        if !queries.is_empty() {
            let convert = |row: &[f64], out: &mut [f64]| out.copy_from_slice(row);
            let root = match &mut self.exact {
                Some(root) => root,
                none => none.insert(Node::new(&self.root, rows, points, &convert)?.0),
            };
            let done = parallel::map(queries.chunks_mut(QUERIES_PER_TASK), |queries| {
                meter.check()?;
                let len = queries.len();
                let work = points.simd.run(exact::ExactWalk {
                    root,
                    rows,
                    points,
                    queries,
                });
                advance(len).map(|()| work)
            });
            for work in done {
                total[1].add(work?);
            }
        }
        Ok(total)
    }
}
