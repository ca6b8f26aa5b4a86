//! A tree as a list of splits, and the routing of rows through it.
//!
//! All rows start in leaf 0. Split number k moves some rows of an earlier leaf into the new leaf
//! k + 1. So no list of splits can loop, and a block of rows takes each split without a branch.

use super::block::{BinBlock, BinColumn, ROWS};
use super::feature::{FeatureSet, MISSING};

/// A leaf's number is a `u8`.
pub(super) const MOST_LEAVES: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct TreeSplit {
    pub(super) leaf: u8,
    pub(super) feature: usize,
    pub(super) rule: SplitRule,
}

/// The bins that move to the new leaf.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum SplitRule {
    /// The bins from `bin` up, and the [`MISSING`] bin if `missing` is set. `bin` is above 0.
    From { bin: u8, missing: bool },
    /// Those whose bit is set.
    Among([u64; 4]),
}

impl SplitRule {
    pub(super) fn among(bins: impl Iterator<Item = u8>) -> Self {
        let mut bits = [0; 4];
        bins.for_each(|bin| bits[usize::from(bin / 64)] |= 1 << (bin % 64));
        Self::Among(bits)
    }

    #[inline]
    pub(super) fn moves(&self, bin: u8) -> bool {
        match *self {
            Self::From { missing, .. } if bin == MISSING => missing,
            Self::From { bin: from, .. } => bin >= from,
            Self::Among(bits) => bits[usize::from(bin / 64)] >> (bin % 64) & 1 == 1,
        }
    }

    /// The same rule, with `moves` deciding for the missing-value bin or the levels whose `sums`
    /// are empty.
    pub(super) fn with_empty_bins(self, sums: &[i64], moves: bool) -> Self {
        match self {
            Self::From { bin, .. } if sums[0] == 0 => Self::From {
                bin,
                missing: moves,
            },
            Self::Among(_) if moves => Self::among(
                (0..=u8::MAX)
                    .zip(sums)
                    .filter(|&(bin, &sums)| sums == 0 || self.moves(bin))
                    .map(|bin| bin.0),
            ),
            _ => self,
        }
    }

    /// Whether each bin moves.
    pub(super) fn table(&self) -> [bool; 256] {
        std::array::from_fn(|bin| self.moves(bin as u8))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tree {
    pub(super) splits: Vec<TreeSplit>,
    /// What each leaf adds to the logit.
    pub(super) values: Vec<f64>,
    lookups: Vec<Lookup>,
    /// For each split, its lookup and its bit there, if it has one.
    bits: Vec<(u8, u8)>,
}

/// A lookup cannot be vectorised, so one serves up to eight splits on the levels of a feature.
#[derive(Debug, Clone, PartialEq)]
struct Lookup {
    feature: usize,
    splits: u8,
    /// For each bin, a bit for each split that moves it.
    moved: [u8; 256],
}

/// Reusable buffers for routing a block.
pub(super) struct Router {
    leaves: BinColumn,
    column: BinColumn,
    looked_up: Vec<BinColumn>,
}

impl Tree {
    /// There is one more value than there are splits, and no split names a later leaf.
    pub(super) fn new(splits: Vec<TreeSplit>, values: Vec<f64>) -> Self {
        let mut lookups: Vec<Lookup> = Vec::new();
        let bit = |&TreeSplit { feature, rule, .. }: &TreeSplit| {
            let SplitRule::Among(_) = rule else {
                return (0, 0);
            };
            let has_room = |lookup: &Lookup| lookup.feature == feature && lookup.splits < 8;
            let at = lookups.iter().position(has_room).unwrap_or_else(|| {
                lookups.push(Lookup {
                    feature,
                    splits: 0,
                    moved: [0; 256],
                });
                lookups.len() - 1
            });
            let (lookup, moves) = (&mut lookups[at], rule.table());
            let bit = 1 << lookup.splits;
            (lookup.moved.iter_mut().zip(moves))
                .for_each(|(bits, moves)| *bits |= bit * u8::from(moves));
            lookup.splits += 1;
            (at as u8, bit)
        };
        let bits = splits.iter().map(bit).collect();
        Self {
            splits,
            values,
            lookups,
            bits,
        }
    }

    /// The value for one row, given the bin of each feature.
    pub(super) fn value(&self, bin: impl Fn(usize) -> u8) -> f64 {
        let mut leaf = 0;
        for (at, split) in self.splits.iter().enumerate() {
            if usize::from(split.leaf) == leaf && split.rule.moves(bin(split.feature)) {
                leaf = at + 1;
            }
        }
        self.values[leaf]
    }
}

impl Router {
    pub(super) fn new() -> Self {
        Self {
            leaves: [0; ROWS],
            column: [0; ROWS],
            looked_up: Vec::new(),
        }
    }

    /// The leaf of each row. Places past the block's last row get some leaf too.
    pub(super) fn route(
        &mut self,
        tree: &Tree,
        layout: &FeatureSet,
        block: &BinBlock,
    ) -> &BinColumn {
        if self.looked_up.len() < tree.lookups.len() {
            self.looked_up.resize(tree.lookups.len(), [0; ROWS]);
        }
        for (lookup, bits) in tree.lookups.iter().zip(&mut self.looked_up) {
            let bins = block.column(layout, lookup.feature, &mut self.column);
            for row in 0..ROWS {
                bits[row] = lookup.moved[usize::from(bins[row])];
            }
        }
        self.leaves = [0; ROWS];
        for (at, (split, &(lookup, bit))) in tree.splits.iter().zip(&tree.bits).enumerate() {
            let leaves = (split.leaf, at as u8 + 1);
            match split.rule {
                SplitRule::Among(_) => {
                    let bits = &self.looked_up[usize::from(lookup)];
                    divide(&mut self.leaves, leaves, bits, |bits| bits & bit == bit);
                }
                SplitRule::From { bin, missing } => {
                    let bins = block.column(layout, split.feature, &mut self.column);
                    // Taking 1 away wraps the missing bin round to the highest.
                    let shift = u8::from(missing);
                    let from = bin - shift;
                    divide(&mut self.leaves, leaves, bins, |bin| {
                        bin.wrapping_sub(shift) >= from
                    });
                }
            }
        }
        &self.leaves
    }
}

/// Moves rows from the leaf `old` to `new`, which is the highest so far.
#[inline(always)]
fn divide(
    leaves: &mut BinColumn,
    (old, new): (u8, u8),
    bins: &BinColumn,
    moves: impl Fn(u8) -> bool,
) {
    for row in 0..ROWS {
        let is_moved = (leaves[row] == old) & moves(bins[row]);
        leaves[row] = leaves[row].max(if is_moved { new } else { 0 });
    }
}
