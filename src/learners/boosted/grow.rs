//! Grows one tree, always splitting the leaf that gains most.

use std::ops::Range;

use super::cases::WORKSPACE;
use super::feature::FeatureSet;
use super::options::TreeOptions;
use super::sample::{Slots, Sums, TreeSample};
use super::split::{Candidate, LEAST_HESSIAN, SplitFinder};
use super::tree::{Tree, TreeSplit};
use crate::Result;
use crate::base::memory;
use crate::base::seed::Stream;

/// The most that a leaf's Newton step moves a logit. A nearly pure leaf has almost no Hessian.
const MOST_STEP: f64 = 4.0;
/// A smaller gain is rounding.
const LEAST_GAIN: f64 = 1e-6;
/// The share of the features that a randomised split tries.
const FEATURE_SHARE: f64 = 0.4;
/// One leaf in this many tries every cut.
const EXACT_ONE_IN: usize = 16;

/// The memory that growing needs, kept from tree to tree.
#[derive(Debug)]
pub(super) struct Grower {
    slots: Slots,
    /// The sample's rows, leaf by leaf.
    rows: Vec<u32>,
    scratch: Vec<u32>,
    spare: Vec<Vec<Sums>>,
    sorted_levels: Vec<(f32, u8)>,
}

struct Leaf {
    rows: Range<usize>,
    total: Sums,
    /// `None` if the leaf cannot be split.
    next: Option<Next>,
}

/// A leaf's best split, that split's feature, and the leaf's histogram.
type Next = (Candidate, usize, Vec<Sums>);

/// What one tree is grown from.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) sample: &'a TreeSample,
    pub(super) layout: &'a FeatureSet,
    pub(super) settings: &'a TreeOptions,
}

impl Grower {
    pub(super) fn new(slots: Slots) -> Self {
        Self {
            slots,
            rows: Vec::new(),
            scratch: Vec::new(),
            spare: Vec::new(),
            sorted_levels: Vec::new(),
        }
    }

    /// The tree, with its steps times `rate`, and the gain of each split.
    pub(super) fn grow(
        &mut self,
        inputs: Inputs<'_>,
        rate: f64,
        stream: &mut Stream,
    ) -> Result<(Tree, Vec<f64>)> {
        let Inputs {
            sample,
            layout,
            settings,
        } = inputs;
        let len = sample.sums.len();
        self.rows.clear();
        self.rows.extend(0..len as u32);
        self.scratch.resize(len, 0);
        let total = sample.sums.iter().sum();
        let mut root = Leaf {
            rows: 0..len,
            total,
            next: None,
        };
        let histogram = self.histogram(sample, &root)?;
        self.search(inputs, &mut root, histogram, stream);

        let (mut leaves, mut splits, mut gains) = (vec![root], Vec::new(), Vec::new());
        while let Some((at, (best, feature, mut histogram))) = take_best(&mut leaves) {
            let (all, number) = (leaves[at].rows.clone(), leaves.len());
            let mut new = Leaf {
                rows: all.clone(),
                total: best.moved,
                next: None,
            };
            let old = &mut leaves[at];
            old.total -= best.moved;
            let rows = (&mut self.rows[all.clone()], &mut self.scratch[..]);
            let middle = all.start + sample.partition(rows, (layout, feature), &best.rule.table());
            (old.rows.end, new.rows.start) = (middle, middle);
            // Bins that have no row in this leaf go to the larger child.
            let [kept, moved] =
                [&*old, &new].map(|leaf| sample.mass(&self.rows[leaf.rows.clone()]));
            let bins = &histogram[self.slots.of_feature[feature].clone()];
            let rule = best.rule.with_empty_bins(bins, moved > kept);
            if number + 1 < settings.leaves {
                let (small, large) = match old.rows.len() < new.rows.len() {
                    true => (old, &mut new),
                    false => (&mut new, old),
                };
                let part = self.histogram(sample, small)?;
                for slots in &self.slots.in_use {
                    let pairs = histogram[slots.clone()]
                        .iter_mut()
                        .zip(&part[slots.clone()]);
                    pairs.for_each(|(sums, part)| *sums -= part);
                }
                self.search(inputs, small, part, stream);
                self.search(inputs, large, histogram, stream);
            } else {
                self.spare.push(histogram);
                let unused = leaves.iter_mut().filter_map(|leaf| leaf.next.take());
                self.spare.extend(unused.map(|next| next.2));
            }
            leaves.push(new);
            splits.push(TreeSplit {
                leaf: at as u8,
                feature,
                rule,
            });
            gains.push(best.gain);
        }
        let value = |leaf: &Leaf| {
            let (gradient, hessian) = sample.fixed_point.read(leaf.total);
            let step = (-gradient / (hessian + settings.penalty)).clamp(-MOST_STEP, MOST_STEP);
            // Training adds the values as `f32`.
            f64::from((rate * step) as f32)
        };
        Ok((Tree::new(splits, leaves.iter().map(value).collect()), gains))
    }

    fn histogram(&mut self, sample: &TreeSample, leaf: &Leaf) -> Result<Vec<Sums>> {
        let mut histogram = match self.spare.pop() {
            Some(histogram) => histogram,
            None => memory::filled(WORKSPACE, self.slots.len, 0)?,
        };
        (self.slots.in_use.iter()).for_each(|slots| histogram[slots.clone()].fill(0));
        sample.add(&self.rows[leaf.rows.clone()], &self.slots, &mut histogram);
        Ok(histogram)
    }

    /// Finds the leaf's best split.
    ///
    /// A randomised fit tries some of the features, each at a few evenly spaced cuts from a random
    /// start. The number of cuts is the square root of the leaf's Hessian, which is about its
    /// number of rare rows. The very best cut overfits those few rows, while many rough cuts add up
    /// to a smooth boundary. An occasional leaf tries every cut, to find boundaries that really are
    /// sharp.
    fn search(
        &mut self,
        inputs: Inputs<'_>,
        leaf: &mut Leaf,
        mut histogram: Vec<Sums>,
        stream: &mut Stream,
    ) {
        let Inputs {
            sample,
            layout,
            settings,
        } = inputs;
        let finder = SplitFinder {
            fixed_point: sample.fixed_point,
            penalty: settings.penalty,
            total: leaf.total,
        };
        let (features, hessian) = (layout.features.len(), sample.fixed_point.read(leaf.total).1);
        let (mut wanted, cuts) = match settings.is_random {
            _ if leaf.rows.len() < 2 || hessian < 2.0 * LEAST_HESSIAN => (0, 0),
            true => (
                (features as f64 * FEATURE_SHARE).ceil() as usize,
                (hessian.sqrt() as usize).max(2),
            ),
            false => (features, usize::MAX),
        };
        let cuts = if stream.below(EXACT_ONE_IN) == 0 {
            usize::MAX
        } else {
            cuts
        };
        let (mut best, mut most) = (None, LEAST_GAIN);
        for feature in 0..features {
            if wanted == 0 || stream.below(features - feature) >= wanted {
                continue;
            }
            wanted -= 1;
            let bins = &mut histogram[self.slots.of_feature[feature].clone()];
            let found = if sample.is_sparse() {
                finder.with_zeros(bins, layout.zeros[feature])
            } else if layout.features[feature].bins.is_ordered() {
                let stride = (bins.len() - 2).div_ceil(cuts).max(1);
                finder.ordered(bins, (stream.below(stride), stride))
            } else {
                finder.levels(bins, &mut self.sorted_levels)
            };
            if let Some(found) = found.filter(|found| found.gain > most) {
                (best, most) = (Some((found, feature)), found.gain);
            }
        }
        match best {
            Some((best, feature)) => leaf.next = Some((best, feature, histogram)),
            None => self.spare.push(histogram),
        }
    }
}

/// The first leaf of the highest gain, and its split.
fn take_best(leaves: &mut [Leaf]) -> Option<(usize, Next)> {
    let gain = |at: &usize| leaves[*at].next.as_ref().map_or(0.0, |next| next.0.gain);
    let best = (0..leaves.len())
        .rev()
        .max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
    Some((best, leaves[best].next.take()?))
}
