//! Small random samples, and metrics written straight from their definitions.

use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, Ranking};
use proptest::collection::vec;
use proptest::prelude::*;

/// Two classes with two rows of weight each, two models with many ties, and whole weights.
#[derive(Debug, Clone)]
pub struct Sample {
    pub actual: Vec<bool>,
    pub p: Vec<f64>,
    pub q: Vec<f64>,
    pub weights: Vec<f64>,
}

pub fn sample() -> impl Strategy<Value = Sample> {
    let score = || prop_oneof![(0..=8).prop_map(|n| f64::from(n) / 8.0), 0.0..1.0];
    vec((any::<bool>(), score(), score(), 0..4_u8), 4..40).prop_map(|mut rows| {
        for (at, row) in rows[..4].iter_mut().enumerate() {
            (row.0, row.3) = (at < 2, row.3.max(1));
        }
        let rows = rows.into_iter().map(|(y, p, q, w)| (y, p, q, f64::from(w)));
        let (actual, p, q, weights) = rows.collect();
        Sample {
            actual,
            p,
            q,
            weights,
        }
    })
}

impl Sample {
    pub fn ranking(&self) -> Ranking {
        Ranking::new(
            Weighted::counts(&self.actual, &self.weights),
            &self.p,
            &true,
        )
        .unwrap()
    }

    /// Each row as many times as its weight.
    pub fn repeated(&self) -> Self {
        Self {
            actual: repeat(&self.actual, &self.weights),
            p: repeat(&self.p, &self.weights),
            q: repeat(&self.q, &self.weights),
            weights: repeat(&vec![1.0; self.p.len()], &self.weights),
        }
    }

    /// The sample with each class's weights multiplied.
    pub fn scaled(&self, positives: f64, negatives: f64) -> Self {
        let factor = |&positive: &bool| if positive { positives } else { negatives };
        let weights = self.actual.iter().map(factor).zip(&self.weights);
        Self {
            weights: weights.map(|(factor, weight)| factor * weight).collect(),
            ..self.clone()
        }
    }

    pub fn counts(&self, threshold: f64) -> BinaryCounts {
        let sum = |positive, flagged| -> f64 {
            let rows = (0..self.p.len()).filter(|&row| self.actual[row] == positive);
            let rows = rows.filter(|&row| (self.p[row] >= threshold) == flagged);
            rows.map(|row| self.weights[row]).sum()
        };
        let (tp, fp) = (sum(true, true), sum(false, true));
        BinaryCounts::new(tp, fp, sum(true, false), sum(false, false)).unwrap()
    }
}

pub fn repeat<T: Clone>(values: &[T], weights: &[f64]) -> Vec<T> {
    let copies = |(value, &weight): (&T, &f64)| vec![value.clone(); weight as usize];
    values.iter().zip(weights).flat_map(copies).collect()
}

/// 1 if a positive's score is above a negative's, and 1/2 for a tie.
pub fn credit(positive: f64, negative: f64) -> f64 {
    f64::from(positive > negative) + f64::from(positive == negative) / 2.0
}

/// The scores of one side.
pub fn side(actual: &[bool], scores: &[f64], positive: bool) -> Vec<f64> {
    let rows = scores.iter().zip(actual).filter(|row| *row.1 == positive);
    rows.map(|row| *row.0).collect()
}

pub fn pairwise_auc(actual: &[bool], scores: &[f64]) -> f64 {
    let (positives, negatives) = (side(actual, scores, true), side(actual, scores, false));
    let wins = |&p: &f64| negatives.iter().map(|&n| credit(p, n)).sum::<f64>();
    positives.iter().map(wins).sum::<f64>() / (positives.len() * negatives.len()) as f64
}

/// TP, FP, FN and TN.
pub fn cells(counts: BinaryCounts) -> [f64; 4] {
    [
        counts.true_positives(),
        counts.false_positives(),
        counts.false_negatives(),
        counts.true_negatives(),
    ]
}

#[track_caller]
pub fn close(found: impl Into<Option<f64>>, expected: f64) {
    let found = found.into().expect("a defined value");
    let near = found == expected || (found - expected).abs() <= 1e-9;
    assert!(near, "{found} is not {expected}");
}

#[track_caller]
pub fn all_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        close(found, expected);
    }
}
