//! A forest for two classes, to stand for the learners that users bring.

use ndarray::{ArrayView1, ArrayView2};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

/// A column, the value up to which rows go to the first child, and the second child's position.
/// The first child is the next node. A leaf has 0 there, and its share of positives as the value.
pub type Node = (usize, f64, usize);

/// Randomised trees, each split the best of a few cuts. Grown fully, they memorise their rows.
pub fn grow_forest(
    x: ArrayView2<'_, f64>,
    y: &[bool],
    (trees, least_split): (usize, usize),
    seed: u64,
) -> Vec<Vec<Node>> {
    let mut grower = Grower {
        x,
        y,
        least_split,
        rng: super::rng(seed),
    };
    let tree = |_| {
        let mut nodes = Vec::new();
        grower.grow(&mut Vec::from_iter(0..y.len()), &mut nodes);
        nodes
    };
    (0..trees).map(tree).collect()
}

/// The mean of the leaves that each row reaches.
pub fn forest_scores(forest: &[Vec<Node>], x: ArrayView2<'_, f64>) -> Vec<f64> {
    let leaf = |tree: &[Node], row: ArrayView1<'_, f64>| {
        let mut at = 0;
        while let (column, cut, second @ 1..) = tree[at] {
            at = if row[column] <= cut { at + 1 } else { second };
        }
        tree[at].1
    };
    let sum = |row| forest.iter().map(|tree| leaf(tree, row)).sum::<f64>();
    let sums = x.rows().into_iter().map(sum);
    sums.map(|sum| sum / forest.len() as f64).collect()
}

struct Grower<'x, 'y> {
    x: ArrayView2<'x, f64>,
    y: &'y [bool],
    least_split: usize,
    rng: Xoshiro256PlusPlus,
}

impl Grower<'_, '_> {
    fn grow(&mut self, rows: &mut [usize], nodes: &mut Vec<Node>) {
        let positives = rows.iter().filter(|&&row| self.y[row]).count();
        let at = nodes.len();
        nodes.push((0, positives as f64 / rows.len() as f64, 0));
        if positives == 0 || positives == rows.len() || rows.len() < self.least_split {
            return;
        }
        let cuts: Vec<_> = (0..40).filter_map(|_| self.cut(rows)).take(4).collect();
        let scored = cuts.iter().map(|&cut| (self.purity(rows, cut), cut));
        let Some((_, (column, cut))) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return;
        };
        let mut first = 0;
        for next in 0..rows.len() {
            if self.x[[rows[next], column]] <= cut {
                rows.swap(first, next);
                first += 1;
            }
        }
        let (first, second) = rows.split_at_mut(first);
        self.grow(first, nodes);
        nodes[at] = (column, cut, nodes.len());
        self.grow(second, nodes);
    }

    /// Between two rows that differ by more than rounding, and seldom at a value of another.
    fn cut(&mut self, rows: &[usize]) -> Option<(usize, f64)> {
        let column = self.rng.random_range(0..self.x.ncols());
        let [a, b] = [(); 2].map(|()| self.x[[rows[self.rng.random_range(0..rows.len())], column]]);
        ((a - b).abs() > 1e-6 * a.abs()).then_some((column, a + (b - a) * 0.4871))
    }

    /// Higher where Gini's impurity is lower.
    fn purity(&self, rows: &[usize], (column, cut): (usize, f64)) -> f64 {
        let mut sides = [[0.0; 2]; 2];
        for &row in rows {
            sides[usize::from(self.x[[row, column]] <= cut)][usize::from(self.y[row])] += 1.0;
        }
        sides
            .map(|[no, yes]| (no * no + yes * yes) / (no + yes))
            .iter()
            .sum()
    }
}
