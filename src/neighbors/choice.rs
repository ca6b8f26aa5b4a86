//! Chooses how to search from the data and the vector width, by counting work on a fixed sample and never by a clock.
//!
//! Brute force costs about the same on any rows of one shape. The tree's cost follows the
//! dimensions that the rows really span, so it is tried first on a sixteenth of the candidates, and
//! if that looks promising on all of them. Costs are in nanoseconds, fitted to the `hard` benchmark.

use std::ops::ControlFlow;

use super::categories::CategorySplit;
use super::lists::{Entry, Member};
use super::one_hot::OneHot;
use super::points::{Points, sample};
use super::tree::{Tree, Work};
use super::{Backend, TieOrder};
use crate::Result;
use crate::base::float;
use crate::base::progress::Meter;

const THINNING: usize = 16;
const ROWS_PER_LEAF: f64 = 14.0;
/// An estimate from the thinned rows must exceed the budget by this much to rule the tree out.
const MARGIN: f64 = 1.1;
/// Rows of so few columns cannot span enough dimensions to rule it out.
const FEW_COLUMNS: usize = 5;
/// Rows that are looked at to find zeros, clusters and underflow.
const SAMPLE: usize = 48;
/// Brute force measures many more rows where levels share its dummy columns, and the later passes
/// of a split search have few queries.
const WIDE_CATEGORY_HANDICAP: f64 = 3.0;

pub(super) enum Method<'a> {
    Tree(Box<Tree<'a>>),
    Categories(Box<CategorySplit<'a>>),
    BruteForce,
    Sparse,
}

pub(super) fn choose<'a>(
    points: Points<'a>,
    members: &[Member],
    k: usize,
    backend: Backend,
) -> Result<Method<'a>> {
    let rows = |part: fn(&Member) -> bool| -> Vec<u32> {
        members.iter().filter(|m| part(m)).map(|m| m.row).collect()
    };
    let (queries, candidates) = (rows(|m| m.list.is_some()), rows(|m| m.candidate));
    let tree = |candidates| Box::new(Tree::new(points, candidates));
    let needs_tree = backend == Backend::Tree || has_many_underflows(points, &candidates);
    let costs = Costs {
        points,
        k: k as f64,
        queries: queries.len() as f64,
        candidates: candidates.len() as f64,
        mutual: (queries.len() + candidates.len() - members.len()) as f64,
    };
    let (other, budget) = match (costs.sparse(&candidates), costs.brute_force(&candidates)) {
        (Some(sparse), dense) if sparse < dense => (Method::Sparse, sparse),
        (_, dense) => (Method::BruteForce, dense),
    };
    if (needs_tree || backend == Backend::Auto)
        && let Some(split) = CategorySplit::new(points, &candidates)?
    {
        let budget = budget * WIDE_CATEGORY_HANDICAP / split.passes(costs.candidates);
        let costs = Costs {
            points: split.rest(),
            ..costs
        };
        if needs_tree || costs.tree_may_pay(&queries, &candidates, budget)? {
            return Ok(Method::Categories(Box::new(split)));
        }
    }
    if needs_tree {
        return Ok(Method::Tree(tree(candidates)));
    }
    if backend == Backend::BruteForce || !costs.tree_may_pay(&queries, &candidates, budget)? {
        return Ok(other);
    }
    let (mut tree, trials) = (tree(candidates), (queries.len() / 128).clamp(4, 96));
    let work = probe(&mut tree, &queries, trials, k)?;
    Ok(if costs.walks(work, 1.0 / trials as f64) < budget {
        Method::Tree(tree)
    } else {
        other
    })
}

/// Whether a tree would clearly beat brute force, if all points were searched against themselves.
pub(super) fn favors_tree(points: Points<'_>, k: usize) -> Result<bool> {
    let rows = Vec::from_iter(0..points.x.nrows() as u32);
    let len = rows.len() as f64;
    let costs = Costs {
        points,
        k: k as f64,
        queries: len,
        candidates: len,
        mutual: len,
    };
    costs.tree_may_pay(&rows, &rows, costs.brute_force(&rows) / 2.0)
}

/// The work of `trials` of the queries.
fn probe(tree: &mut Tree<'_>, queries: &[u32], trials: usize, k: usize) -> Result<[Work; 2]> {
    let mut entries = vec![Entry::VACANT; trials * k];
    let queries = sample(queries, trials).copied().zip(entries.chunks_mut(k));
    tree.answer(
        queries.collect(),
        &Meter::start(&|_| ControlFlow::Continue(()), 0)?,
        0,
    )
}

/// Whether many rows that differ are at a distance that underflows. They all tie, which only the
/// tree can make use of.
fn has_many_underflows(points: Points<'_>, rows: &[u32]) -> bool {
    let rows: Vec<&[f64]> = sample(rows, SAMPLE).map(|&row| points.row(row)).collect();
    let is_tiny = |row: &&&[f64]| {
        row.iter()
            .zip(points.scales)
            .any(|(v, s)| *v != 0.0 && (v * s).abs() < 1e-140)
    };
    let tiny: Vec<&&[f64]> = rows.iter().filter(is_tiny).collect();
    let underflows = |a: &[f64], b: &[f64]| a != b && points.between(a, b) < f64::MIN_POSITIVE;
    (0..tiny.len()).any(|at| tiny[..at].iter().any(|other| underflows(tiny[at], other)))
}

struct Costs<'a> {
    points: Points<'a>,
    k: f64,
    queries: f64,
    candidates: f64,
    /// The rows that are both.
    mutual: f64,
}

impl Costs<'_> {
    fn columns(&self) -> f64 {
        self.points.columns() as f64
    }

    /// Whether a tree may cost less than `budget`, judging by one on a sample of the candidates.
    fn tree_may_pay(&self, queries: &[u32], candidates: &[u32], budget: f64) -> Result<bool> {
        let k = self.k as usize;
        let best_case = Work {
            nodes: 2,
            leaves: 2 + k / 8,
        };
        if self.build() + self.walks([best_case, Work::default()], 1.0) > budget {
            return Ok(false);
        }
        let len = candidates.len() / THINNING;
        if len < 16 || self.points.columns() <= FEW_COLUMNS {
            return Ok(true);
        }
        let mut thinned = Tree::new(self.points, sample(candidates, len).copied().collect());
        let trials = (queries.len() / 256).clamp(4, 24);
        let work = probe(&mut thinned, queries, trials, k.div_ceil(THINNING))?;
        // A walk that met all leaves will do so again, and one that met few will meet a few more.
        let met = (work[0].leaves + work[1].leaves) as f64 / trials as f64;
        let share = ((met - 1.5) * ROWS_PER_LEAF / len as f64).clamp(0.0, 1.0);
        let growth = 2.0 * (THINNING as f64 / 2.0).powf(share.sqrt());
        Ok(self.build() + self.walks(work, growth / trials as f64) <= MARGIN * budget)
    }

    fn brute_force(&self, rows: &[u32]) -> f64 {
        let columns = OneHot::columns_for(self.points) as f64;
        // What a pair costs, and each of its columns. The tree depends far less on the vector width.
        let (per_pair, per_column) = match self.points.simd.width() {
            16 => (0.09, 0.0065),
            8 => (0.2, 0.0095),
            _ => (0.35, 0.033),
        };
        let share = self.share_within_groups(rows);
        let pairs = (self.queries * self.candidates - self.mutual * self.mutual / 2.0) * share;
        let rows = self.queries + self.candidates - self.mutual;
        // Of n rows that a query meets, about k ln(n / k) are for a time among its nearest.
        let turnover = |share: f64| (share * self.candidates / self.k).ln_1p();
        pairs * (per_pair + per_column * columns)
            + rows * (30.0 + 2.0 * columns)
            + self.queries * (200.0 + 130.0 * self.k * turnover(share) / turnover(1.0))
    }

    /// The share of pairs that brute force compares. It is below 1 for tight clusters that lie far
    /// apart, which show as many close pairs and next to none a little less close.
    fn share_within_groups(&self, rows: &[u32]) -> f64 {
        // Not evenly spaced, which among sorted rows would take one from each cluster.
        let drawn = |at| rows[TieOrder::Shuffled.rank(at) as usize % rows.len()];
        let drawn = (0..SAMPLE.min(rows.len() / 100)).map(drawn);
        let rows: Vec<&[f64]> = drawn.map(|row| self.points.row(row)).collect();
        let mut apart = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            apart.extend(
                rows[..at]
                    .iter()
                    .map(|other| self.points.approximate(row, other)),
            );
        }
        let widest = float::max(&apart);
        let within = |share: f64| {
            apart
                .iter()
                .filter(|&&apart| apart < share * widest)
                .count()
        };
        let close = within(1.0 / 64.0);
        let share = close as f64 / apart.len() as f64;
        let holds_neighbors = share * self.candidates > self.k;
        if close > rows.len() / 4 && holds_neighbors && within(1.0 / 16.0) <= close + close / 4 {
            share
        } else {
            1.0
        }
    }

    /// `None` unless the rows are nearly all zeros.
    fn sparse(&self, rows: &[u32]) -> Option<f64> {
        let points = self.points;
        if points.columns() < 64 || points.numeric < points.columns() {
            return None;
        }
        let (rows, mut counts) = (sample(rows, SAMPLE), vec![0.0; points.columns()]);
        let len = rows.len() as f64;
        for &row in rows {
            counts
                .iter_mut()
                .zip(points.row(row))
                .for_each(|(count, &value)| *count += f64::from(value != 0.0));
        }
        let stored = counts.iter().sum::<f64>() / len;
        let shared = counts
            .iter()
            .map(|count| count * (count - 1.0))
            .sum::<f64>()
            / (len * len);
        // Rows that share no column with a query may all tie, and brute force measures those in full.
        (stored <= self.columns() / 32.0)
            .then_some(self.queries * (self.candidates * 2.5 * shared + 40.0 * self.k * stored))
    }

    fn build(&self) -> f64 {
        self.candidates * (80.0 + 7.0 * self.columns())
    }

    /// The walks of all queries, if each does `share` of this work in `f32` and in `f64`.
    fn walks(&self, work: [Work; 2], share: f64) -> f64 {
        let cost = |work: Work, per_column: f64| {
            let (nodes, leaves) = (work.nodes as f64, work.leaves as f64);
            25.0 * (nodes + leaves) + per_column * self.columns() * (2.0 * nodes + leaves)
        };
        self.queries * ((cost(work[0], 0.5) + cost(work[1], 1.3)) * share + 50.0 * self.k)
    }
}
