//! The saved form of a [`BoostedModel`](super::BoostedModel), and the checks on loading it.

use serde::{Deserialize, Serialize};

use super::cuts::MOST_CUTS;
use super::feature::{self, FeatureSet, Levels, MISSING};
use super::tree::{self, MOST_LEAVES, SplitRule};
use crate::base::stored::{Exact, versioned};
use crate::{Error, Result};

/// Far above what a fit gives, and low enough that no sum overflows.
const LARGEST: f64 = 1e200;

versioned! {
    #[versions(1..=1)]
    pub(super) struct BoostedModel {
        ncols: usize,
        features: Vec<Feature>,
        /// One for two classes, and otherwise one for each.
        intercepts: Vec<Exact>,
        /// Round by round, one for each intercept.
        trees: Vec<Tree>,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Feature {
    column: usize,
    gain: Exact,
    bins: Bins,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Bins {
    Cuts(Vec<Exact>),
    Levels {
        codes: Vec<Exact>,
        bins: Vec<u8>,
        missing: u8,
        other: u8,
        ordered: bool,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tree {
    /// The leaf, the feature, and the bins that move to the next new leaf.
    splits: Vec<(u8, usize, Moved)>,
    values: Vec<Exact>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Moved {
    From(u8),
    MissingOrFrom(u8),
    Among(Vec<u8>),
}

fn exact(values: Vec<f64>) -> Vec<Exact> {
    values.into_iter().map(Exact).collect()
}

fn plain(values: Vec<Exact>) -> Vec<f64> {
    values.into_iter().map(|value| value.0).collect()
}

fn require(holds: bool, argument: &'static str, expected: &str) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::parameter(
            argument,
            format_args!("damaged"),
            expected,
        )),
    }
}

impl From<super::BoostedModel> for BoostedModel {
    fn from(model: super::BoostedModel) -> Self {
        let feature = |(feature, gain): (feature::Feature, f64)| Feature {
            column: feature.column,
            gain: Exact(gain),
            bins: match feature.bins {
                feature::Bins::Numbers(cuts) => Bins::Cuts(exact(cuts)),
                feature::Bins::Levels(Levels {
                    codes,
                    bins,
                    missing,
                    other,
                    is_ordered,
                }) => Bins::Levels {
                    codes: exact(codes),
                    bins,
                    missing,
                    other,
                    ordered: is_ordered,
                },
            },
        };
        let split = |tree::TreeSplit {
                         leaf,
                         feature,
                         rule,
                     }| {
            let moved = match rule {
                SplitRule::From {
                    bin,
                    missing: false,
                } => Moved::From(bin),
                SplitRule::From { bin, missing: true } => Moved::MissingOrFrom(bin),
                SplitRule::Among(_) => {
                    Moved::Among((0..=u8::MAX).filter(|&bin| rule.moves(bin)).collect())
                }
            };
            (leaf, feature, moved)
        };
        let tree = |tree: tree::Tree| Tree {
            splits: tree.splits.into_iter().map(split).collect(),
            values: exact(tree.values),
        };
        Self {
            version: 1,
            ncols: model.ncols,
            features: model
                .layout
                .features
                .into_iter()
                .zip(model.gains)
                .map(feature)
                .collect(),
            intercepts: exact(model.intercepts),
            trees: model.trees.into_iter().map(tree).collect(),
        }
    }
}

impl TryFrom<BoostedModel> for super::BoostedModel {
    type Error = Error;

    fn try_from(stored: BoostedModel) -> Result<Self> {
        let BoostedModel {
            ncols,
            features,
            trees,
            ..
        } = stored;
        let intercepts = plain(stored.intercepts);
        let has_outputs = intercepts.len() == 1 || intercepts.len() > 2;
        require(
            has_outputs && are_moderate(&intercepts),
            "intercepts",
            "one finite number, or three or more",
        )?;
        require(
            trees.len() % intercepts.len() == 0,
            "trees",
            "as many for each intercept",
        )?;
        let are_placed = features.is_sorted_by_key(|feature| feature.column)
            && features.last().map_or(0, |feature| feature.column) < ncols;
        require(
            are_placed,
            "features",
            "in the order of their columns, which are below `ncols`",
        )?;
        let gains = Vec::from_iter(features.iter().map(|feature| feature.gain.0));
        require(
            gains.iter().all(|gain| (0.0..=LARGEST).contains(gain)),
            "gain",
            "a finite number, 0 or more",
        )?;
        let trees = trees
            .into_iter()
            .map(|tree| tree.checked(features.len()))
            .collect::<Result<_>>()?;
        let features = features
            .into_iter()
            .map(Feature::checked)
            .collect::<Result<_>>()?;
        Ok(Self {
            ncols,
            layout: FeatureSet::new(features),
            gains,
            intercepts,
            trees,
        })
    }
}

fn are_moderate(values: &[f64]) -> bool {
    values.iter().all(|value| value.abs() <= LARGEST)
}

impl Feature {
    fn checked(self) -> Result<feature::Feature> {
        let ascend = |values: &[f64]| values.is_sorted_by(|a, b| a < b);
        let bins = match self.bins {
            Bins::Cuts(cuts) => {
                let cuts = plain(cuts);
                require(
                    ascend(&cuts) && cuts.len() <= MOST_CUTS,
                    "cuts",
                    "at most 254, ascending",
                )?;
                feature::Bins::Numbers(cuts)
            }
            Bins::Levels {
                codes,
                bins,
                missing,
                other,
                ordered,
            } => {
                let codes = plain(codes);
                require(
                    ascend(&codes) && codes.len() == bins.len(),
                    "codes",
                    "ascending, with one bin each",
                )?;
                feature::Bins::Levels(Levels {
                    codes,
                    bins,
                    missing,
                    other,
                    is_ordered: ordered,
                })
            }
        };
        Ok(feature::Feature {
            column: self.column,
            bins,
        })
    }
}

impl Tree {
    fn checked(self, features: usize) -> Result<tree::Tree> {
        let values = plain(self.values);
        let are_leaves = values.len() == self.splits.len() + 1 && values.len() <= MOST_LEAVES;
        require(
            are_leaves && are_moderate(&values),
            "values",
            "a finite number for each of at most 256 leaves",
        )?;
        let split = |(at, (leaf, feature, moved)): (usize, (u8, usize, Moved))| {
            let rule = match moved {
                Moved::From(bin) => SplitRule::From {
                    bin,
                    missing: false,
                },
                Moved::MissingOrFrom(bin) => SplitRule::From { bin, missing: true },
                Moved::Among(bins) => SplitRule::among(bins.into_iter()),
            };
            let is_valid = usize::from(leaf) <= at
                && feature < features
                && !matches!(rule, SplitRule::From { bin: MISSING, .. });
            require(
                is_valid,
                "splits",
                "of an earlier leaf, on a listed feature, from a bin above 0",
            )?;
            Ok(tree::TreeSplit {
                leaf,
                feature,
                rule,
            })
        };
        let splits = self
            .splits
            .into_iter()
            .enumerate()
            .map(split)
            .collect::<Result<_>>()?;
        Ok(tree::Tree::new(splits, values))
    }
}
