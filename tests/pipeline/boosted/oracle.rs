//! Without randomising, the trees are those of a naive builder that tries every split of the rows.

use counterweight::data::Weighted;
use counterweight::pipeline::{Boosted, Classifier, Learner, Training};
use counterweight::weighting::Loss;
use ndarray::{Array2, Axis};
use rand::RngExt;

use crate::common;
use crate::pipeline::sparse_rows;

const RATE: f64 = 0.3;
const PENALTY: f64 = 2.0;
const LEAST_HESSIAN: f64 = 0.05;
const MOST_STEP: f64 = 4.0;
const LEAVES: usize = 5;
const ROUNDS: usize = 4;

/// The step of each row, from a tree for these gradients and Hessians.
fn naive_tree(x: &Array2<f64>, terms: &[(f64, f64)]) -> Vec<f64> {
    let sums = |rows: &[usize]| {
        rows.iter().fold((0.0, 0.0), |(g, h), &row| {
            (g + terms[row].0, h + terms[row].1)
        })
    };
    let worth = |rows: &[usize]| sums(rows).0.powi(2) / (sums(rows).1 + PENALTY);
    let mut leaves = vec![Vec::from_iter(0..x.nrows())];
    while leaves.len() < LEAVES {
        let (mut best, mut most) = (None, 1e-6);
        for (at, rows) in leaves.iter().enumerate() {
            for (column, missing) in x
                .columns()
                .into_iter()
                .flat_map(|c| [(c, false), (c, true)])
            {
                for cut in rows.iter().map(|&row| column[row]) {
                    let moves = |&&row: &&usize| {
                        if column[row].is_nan() {
                            missing
                        } else {
                            column[row] >= cut
                        }
                    };
                    let (moved, kept): (Vec<usize>, Vec<usize>) = rows.iter().partition(moves);
                    let gain = worth(&moved) + worth(&kept) - worth(rows);
                    if gain > most && sums(&moved).1.min(sums(&kept).1) >= LEAST_HESSIAN {
                        (best, most) = (Some((at, kept, moved)), gain);
                    }
                }
            }
        }
        let Some((at, kept, moved)) = best else { break };
        leaves[at] = kept;
        leaves.push(moved);
    }
    let mut steps = vec![0.0; x.nrows()];
    for rows in leaves {
        let (gradient, hessian) = sums(&rows);
        let step = (-gradient / (hessian + PENALTY)).clamp(-MOST_STEP, MOST_STEP);
        rows.iter().for_each(|&row| steps[row] = step);
    }
    steps
}

/// The training rows' probabilities. Of two classes, the first keeps its logit.
fn naive(x: &Array2<f64>, y: &[usize], weights: &[f64], loss: Loss) -> Array2<f64> {
    let classes = y.iter().max().unwrap() + 1;
    let mass = |class| {
        (0..y.len())
            .filter(|&row| y[row] == class)
            .map(|row| weights[row])
            .sum::<f64>()
    };
    let mut logits = Array2::from_shape_fn((y.len(), classes), |(_, class)| mass(class).ln());
    let rate = if classes == 2 {
        RATE
    } else {
        RATE * (classes - 1) as f64 / classes as f64
    };
    for _ in 0..ROUNDS {
        let terms = loss
            .evaluate(Weighted::counts(y, weights), &logits, 0..classes)
            .unwrap();
        for class in usize::from(classes == 2)..classes {
            let of_row = |row| {
                (
                    terms.gradient()[[row, class]],
                    terms.hessian()[[row, class]],
                )
            };
            let steps = naive_tree(x, &Vec::from_iter((0..y.len()).map(of_row)));
            logits
                .column_mut(class)
                .scaled_add(rate, &ndarray::aview1(&steps));
        }
    }
    logits.exp() / logits.exp().sum_axis(Axis(1)).insert_axis(Axis(1))
}

#[test]
fn the_trees_are_the_naive_ones() {
    for seed in 0..12 {
        let (mut x, mut rng) = (common::gaussian(90, 3, seed), common::rng(!seed));
        let class = |row| match x[[row, 0]] * x[[row, 1]] + rng.random::<f64>() {
            1.2.. => 1,
            ..-0.2 if seed % 3 == 0 => 2,
            _ => 0,
        };
        let y: Vec<usize> = (0..90).map(class).collect();
        x.column_mut(1)
            .mapv_inplace(|cell| if cell > 0.8 { f64::NAN } else { cell });
        x.column_mut(2).mapv_inplace(|cell| (2.0 * cell).round());
        // Unequal weights leave no two splits tied.
        let weights: Vec<f64> = (0..90).map(|_| rng.random_range(1.0..4.0)).collect();
        let loss = if seed % 2 == 0 {
            Loss::log()
        } else {
            Loss::focal(2.0)
        };

        let learner = Boosted::new().randomize(false).trees(ROUNDS).leaves(LEAVES);
        let learner = learner.learning_rate(RATE).penalty(PENALTY).loss(loss);
        let model = learner
            .fit(&Training::new(&x, Weighted::counts(&y, &weights)).unwrap())
            .unwrap();
        let found = model.probabilities(x.view()).unwrap();
        approx::assert_abs_diff_eq!(found, naive(&x, &y, &weights, loss), epsilon = 1e-5);
    }
}

/// With one value on each side of zero, a sparse column loses nothing by its few bins.
#[test]
fn so_are_those_of_sparse_rows() {
    for seed in 0..6 {
        let (x, mut rng) = (common::gaussian(300, 6, seed), common::rng(!seed));
        let x = x.mapv(|cell| if cell.abs() < 1.0 { 0.0 } else { cell.signum() });
        let class =
            |row| usize::from(x[[row, 0]] * x[[row, 1]] + x[[row, 2]] + rng.random::<f64>() > 0.9);
        let y: Vec<usize> = (0..300).map(class).collect();
        let weights: Vec<f64> = (0..300).map(|_| rng.random_range(1.0..4.0)).collect();

        let rows = sparse_rows(&x).unwrap();
        let learner = Boosted::new().randomize(false).trees(ROUNDS).leaves(LEAVES);
        let learner = learner.learning_rate(RATE).penalty(PENALTY);
        let model = learner
            .fit(&Training::new(&rows, Weighted::counts(&y, &weights)).unwrap())
            .unwrap();
        let found = model.sparse_probabilities(&rows).unwrap();
        assert_eq!(found, model.probabilities(x.view()).unwrap());
        approx::assert_abs_diff_eq!(found, naive(&x, &y, &weights, Loss::log()), epsilon = 1e-5);
    }
}
