//! One model in training: the rounds that add its trees.

use super::binning::Binning;
use super::block::{BinBlock, ROWS};
use super::cases::Cases;
use super::draw::RowSampler;
use super::feature::FeatureSet;
use super::grow::{Grower, Inputs};
use super::model::BoostedModel;
use super::options::TreeOptions;
use super::sample::{Slots, TreeSample};
use super::scored::{Scored, ScoredBlock};
use super::tree::Tree;
use crate::base::float::{self, sigmoid};
use crate::base::seed::{self, Stream};
use crate::{Error, Result};

/// A sum of rounded derivatives has 31 bits.
const MOST_ROWS: usize = 1_000_000_000;
/// A row's sampling probability is this many times the magnitude of its gradient, so a tree sees
/// every rare row that is not yet fitted and about this many common ones for each.
const DRAWS: f64 = 8.0;
/// The sampling probabilities are raised until this many rows are expected.
const LEAST_DRAWN: f64 = 500.0;
/// No intercept is further from 0.
const MOST_LOGIT: f64 = 1e4;

#[derive(Debug)]
pub(super) struct Booster {
    settings: TreeOptions,
    ncols: usize,
    layout: FeatureSet,
    intercepts: Vec<f64>,
    trees: Vec<Tree>,
    /// For each tree, the gain of each split.
    gains: Vec<Vec<f64>>,
    training: Scored,
    /// The effective number of rows that a weight of 1 in `training` stands for.
    evidence: f64,
    /// For each output, the sum of the gradients' sizes in the last round.
    sizes: Vec<f64>,
    sample: TreeSample,
    grower: Grower,
    seed: u64,
}

impl Booster {
    pub(super) fn new(cases: &Cases<'_>, settings: &TreeOptions, seed: u64) -> Result<Self> {
        if cases.rows.len() > MOST_ROWS {
            let rows = cases.rows.len();
            let found = format_args!("{rows} rows");
            return Err(Error::parameter("x", found, "at most 1,000,000,000"));
        }
        let one_row = cases.one_row();
        let Binning { layout, overrides } = Binning::new(cases, one_row, seed)?;
        let intercepts = intercepts(cases);
        let mut training = Scored::new(cases, &layout, &intercepts)?;
        let mut sizes = Vec::from_iter(layout.features.iter().map(|feature| feature.bins.len()));
        for (feature, bins) in overrides {
            sizes[feature] = sizes[feature].max(1 + usize::from(*bins.iter().max().unwrap_or(&0)));
            for (block, bins) in training.blocks.iter_mut().zip(bins.chunks(ROWS)) {
                if let BinBlock::Dense(columns) = block {
                    columns[feature][..bins.len()].copy_from_slice(bins);
                }
            }
        }
        Ok(Self {
            settings: *settings,
            ncols: cases.x.ncols(),
            // Beyond this the penalty is negligible, and squares could overflow.
            evidence: (training.heaviest / one_row).min(1e30),
            grower: Grower::new(Slots::new(sizes.into_iter(), cases.x.is_sparse())),
            sizes: vec![f64::INFINITY; intercepts.len()],
            layout,
            intercepts,
            trees: Vec::new(),
            gains: Vec::new(),
            training,
            sample: TreeSample::new(),
            seed,
        })
    }

    /// Adds a tree for each output.
    pub(super) fn round(&mut self, rate: f64) -> Result<()> {
        let (outputs, settings) = (self.intercepts.len(), &self.settings);
        let seed = seed::derive(self.seed, &[self.trees.len()]);
        let factor = |size: &f64| match settings.is_random
            && self.training.codes.len() as f64 > LEAST_DRAWN
        {
            true => (DRAWS * self.evidence).max(LEAST_DRAWN / size).min(1e30) as f32,
            // A gradient of 0 then gives NaN, which also counts as certain.
            false => f32::INFINITY,
        };
        let factors = Vec::from_iter(self.sizes.iter().map(factor));
        let start = |task: usize| RowSampler::new(outputs, Stream::new(seed, &[1, task]));
        let visit =
            |draw: &mut RowSampler, view: ScoredBlock<'_>| draw.add(&settings.loss, &factors, view);
        let draws = self
            .training
            .update((&self.trees, &self.layout), start, visit);

        // Softmax logits move together, so each takes less than its whole Newton step.
        let rate = if outputs == 1 {
            rate
        } else {
            rate * (1.0 - 1.0 / outputs as f64)
        };
        let mut stream = Stream::new(seed, &[0]);
        for output in 0..outputs {
            self.sizes[output] = draws.iter().map(|draw| draw.sizes[output]).sum();
            let drawn = Vec::from_iter(draws.iter().map(|draw| &draw.rows[output][..]));
            self.sample
                .refill(&self.training.blocks, &drawn, self.evidence)?;
            let inputs = Inputs {
                sample: &self.sample,
                layout: &self.layout,
                settings,
            };
            let (tree, gains) = self.grower.grow(inputs, rate, &mut stream)?;
            self.trees.push(tree);
            self.gains.push(gains);
        }
        Ok(())
    }

    /// Bins held-out rows.
    pub(super) fn hold_out(&self, cases: &Cases<'_>) -> Result<Scored> {
        Scored::new(cases, &self.layout, &self.intercepts)
    }

    /// The weighted sum of the losses of `held_out` rows under the trees so far.
    pub(super) fn loss(&self, held_out: &mut Scored) -> f64 {
        let visit = |sum: &mut f64, view: ScoredBlock<'_>| {
            *sum += self
                .settings
                .loss
                .sum_block(view.logits, view.codes, view.weights);
        };
        let sums = held_out.update((&self.trees, &self.layout), |_| 0.0, visit);
        sums.iter().sum::<f64>() * held_out.heaviest
    }

    /// The model of the first `rounds` rounds.
    pub(super) fn into_model(mut self, rounds: usize) -> BoostedModel {
        self.trees.truncate(rounds * self.intercepts.len());
        let mut gains = vec![0.0; self.layout.features.len()];
        for (tree, of_splits) in self.trees.iter().zip(&self.gains) {
            (tree.splits.iter().zip(of_splits))
                .for_each(|(split, gain)| gains[split.feature] += gain);
        }
        BoostedModel::of_used(
            self.ncols,
            self.layout.features.into_iter().zip(gains),
            self.intercepts,
            self.trees,
        )
    }
}

/// The logits at which the expected weight of each class equals its observed weight, offsets
/// included.
fn intercepts(cases: &Cases<'_>) -> Vec<f64> {
    let masses = cases.masses();
    let mut logits = Vec::from_iter(masses.iter().map(|mass| mass.max(f64::MIN_POSITIVE).ln()));
    if let Some((class, offsets)) = cases.offsets {
        // The offsets move one class against the rest, so one number is sought, by bisection.
        let rest = (0..masses.len())
            .filter(|&other| other != class)
            .map(|other| masses[other])
            .sum::<f64>();
        let (mut low, mut high) = (-MOST_LOGIT, MOST_LOGIT);
        while high - low > 1e-9 {
            let middle = (low + high) / 2.0;
            let each = cases.rows.iter().zip(cases.labels());
            let expected: f64 = each
                .map(|(&row, label)| label.1 * sigmoid(middle + offsets[row]))
                .sum();
            *(if expected < masses[class] {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        logits[class] = low + rest.max(f64::MIN_POSITIVE).ln();
    }
    let largest = float::max(&logits);
    match logits[..] {
        [first, second] => vec![second - first],
        _ => logits.iter().map(|logit| logit - largest).collect(),
    }
}
