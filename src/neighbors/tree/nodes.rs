//! The cells' boxes and rows, laid out for measuring side by side, and the walk through them.

use super::cells::{Cell, FAN};
use crate::Result;
use crate::base::{memory, parallel};
use crate::neighbors::lanes::Lanes;
use crate::neighbors::lists::Ranked;
use crate::neighbors::points::Points;

const ROWS_PER_TASK: u32 = 2048;

/// One column of a leaf's rows, or one end of the boxes of a node's children.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct LaneColumn<T>(pub(super) [T; FAN]);

#[derive(Debug)]
pub(super) struct Node<T> {
    /// The low and the high ends of the boxes, column by column, and then each leaf's columns.
    columns: Box<[LaneColumn<T>]>,
    children: Box<[Child<T>]>,
}

#[derive(Debug)]
struct Child<T> {
    least_rank: u32,
    start: u32,
    len: u32,
    /// How many rows' widths into its parent's columns a leaf's begin.
    offset: u32,
    node: Option<Node<T>>,
}

/// Writes a row's coordinates.
pub(super) type Convert<'a, T> = &'a (dyn Fn(&[f64], &mut [T]) + Sync);

impl<T: Copy + Default + PartialOrd + Send + Sync> Node<T> {
    /// The node of `cell`, and its box: the low ends and then the high ones.
    pub(super) fn new(
        cell: &Cell,
        rows: &[Ranked],
        points: Points<'_>,
        convert: Convert<'_, T>,
    ) -> Result<(Self, Vec<T>)> {
        let width = points.columns();
        let inner = cell
            .children
            .iter()
            .filter(|child| !child.children.is_empty());
        let build = |child| Self::new(child, rows, points, convert);
        let inner = match cell.len {
            ..ROWS_PER_TASK => inner.map(build).collect(),
            _ => parallel::map(inner, build),
        };
        if inner.is_empty() {
            let rows = &rows[cell.start as usize..][..cell.len as usize];
            points.touch(rows.iter().map(|ranked| ranked.row));
        }
        let len = (2 + cell.children.len() - inner.len()) * width;
        let mut columns = memory::filled("the search tree", len, LaneColumn([T::default(); FAN]))?;
        let mut children = Vec::with_capacity(cell.children.len());
        let (mut inner, mut offset) = (inner.into_iter(), 2 * width);
        let (mut whole, mut ends) = (Vec::new(), vec![T::default(); 2 * width]);
        let mut values = vec![T::default(); FAN * width];
        for (lane, cell) in cell.children.iter().enumerate() {
            let mut child = Child {
                least_rank: cell.least_rank,
                start: cell.start,
                len: cell.len,
                offset: (offset / width) as u32,
                node: None,
            };
            if cell.children.is_empty() {
                let rows = &rows[cell.start as usize..][..cell.len as usize];
                for (ranked, out) in rows.iter().zip(values.chunks_mut(width)) {
                    convert(points.row(ranked.row), out);
                }
                fill_leaf(
                    &values[..rows.len() * width],
                    &mut columns[offset..][..width],
                    &mut ends,
                );
                offset += width;
            } else if let Some(built) = inner.next() {
                let node;
                (node, ends) = built?;
                child.node = Some(node);
            }
            let (low, high) = ends.split_at(width);
            for ((pair, low), high) in columns.as_chunks_mut::<2>().0.iter_mut().zip(low).zip(high)
            {
                (pair[0].0[lane], pair[1].0[lane]) = (*low, *high);
            }
            if lane == 0 {
                whole.clone_from(&ends);
            }
            stretch(&mut whole, low, high);
            children.push(child);
        }
        Ok((
            Self {
                columns: columns.into(),
                children: children.into(),
            },
            whole,
        ))
    }
}

/// Turns rows into the columns of a leaf, and sets `ends` to their box.
fn fill_leaf<T: Copy + PartialOrd>(rows: &[T], columns: &mut [LaneColumn<T>], ends: &mut [T]) {
    let width = columns.len();
    ends[..width].copy_from_slice(&rows[..width]);
    ends[width..].copy_from_slice(&rows[..width]);
    for (lane, row) in (0..FAN).zip(rows.chunks(width)) {
        stretch(ends, row, row);
        for (column, &value) in columns.iter_mut().zip(row) {
            column.0[lane] = value;
        }
    }
}

/// Widens a box to hold another.
fn stretch<T: Copy + PartialOrd>(ends: &mut [T], low: &[T], high: &[T]) {
    let (lows, highs) = ends.split_at_mut(low.len());
    for (end, &low) in lows.iter_mut().zip(low) {
        *end = if low < *end { low } else { *end };
    }
    for (end, &high) in highs.iter_mut().zip(high) {
        *end = if high > *end { high } else { *end };
    }
}

/// What one query does during a walk. Every method must be `#[inline(always)]`.
pub(super) trait Walker<T> {
    fn width(&self) -> usize;
    /// The distances to the boxes of `len` children, as the keys of a [`Queue`].
    fn boxes(&self, ends: &[LaneColumn<T>], len: usize) -> [u32; FAN];
    /// The largest key of a box that may hold a neighbour.
    fn last_key(&self) -> u32;
    /// Whether the box with this `key` holds only rows that are too far or lose a tie.
    fn outranks(&self, ends: &[LaneColumn<T>], key: u32, least_rank: u32) -> bool;
    /// Measures a leaf's rows. Returns whether to go on.
    fn leaf(&mut self, columns: &[LaneColumn<T>], rows: &[Ranked]) -> bool;
}

/// Sixteen distances, to be taken in ascending order.
///
/// A key is a distance's leading bits and then its lane, so one integer minimum finds both. Losing
/// the other bits only lowers the distance.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Queue {
    keys: [u32; FAN],
    /// Keys below this have been taken.
    floor: u32,
}

impl Queue {
    #[inline(always)]
    pub(super) fn new(keys: [u32; FAN]) -> Self {
        Self { keys, floor: 0 }
    }

    /// The next key, unless it is above `last_key`, which is finite.
    #[inline(always)]
    pub(super) fn next(&mut self, lanes: impl Lanes, last_key: u32) -> Option<u32> {
        let key = u64::from(lanes.least_above(&self.keys, self.floor)) + u64::from(self.floor);
        self.floor = key as u32 + 1;
        (key <= u64::from(last_key | (FAN as u32 - 1))).then_some(key as u32)
    }

    #[inline(always)]
    pub(super) fn lane(key: u32) -> usize {
        key as usize % FAN
    }
}

/// Room for the nodes from the root down to the one that a walk is in.
pub(super) type Path<'a, T> = Vec<(&'a Node<T>, Queue)>;

impl<T> Node<T> {
    /// Visits every leaf that may hold a neighbour, nearest child first, unless the walker stops.
    #[inline(always)]
    pub(super) fn walk<'a>(
        &'a self,
        lanes: impl Lanes,
        rows: &[Ranked],
        walker: &mut impl Walker<T>,
        path: &mut Path<'a, T>,
        work: &mut Work,
    ) -> bool {
        let (mut node, mut depth) = (self, 0);
        loop {
            // Growing first keeps the keys from being spilled around the call.
            if depth == path.len() {
                path.push((node, Queue::new([0; FAN])));
            }
            path[depth] = (
                node,
                Queue::new(walker.boxes(&node.columns, node.children.len())),
            );
            work.nodes += 1;
            node = loop {
                let Some(key) = path[depth].1.next(lanes, walker.last_key()) else {
                    if depth == 0 {
                        return true;
                    }
                    depth -= 1;
                    node = path[depth].0;
                    continue;
                };
                let child = &node.children[Queue::lane(key)];
                if walker.outranks(&node.columns, key, child.least_rank) {
                    continue;
                }
                if let Some(inner) = &child.node {
                    break inner;
                }
                work.leaves += 1;
                let rows = &rows[child.start as usize..][..child.len as usize];
                if !walker.leaf(
                    &node.columns[child.offset as usize * walker.width()..],
                    rows,
                ) {
                    return false;
                }
            };
            depth += 1;
        }
    }
}

/// What some walks have visited.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::neighbors) struct Work {
    pub(in crate::neighbors) nodes: usize,
    pub(in crate::neighbors) leaves: usize,
}

impl Work {
    pub(super) fn add(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.leaves += other.leaves;
    }
}
